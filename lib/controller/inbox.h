#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <variant>

#include "watch/watches.h"

namespace podstall::controller {

// Work to do on the controller's thread.
using Task = std::function<void()>;

using Message = std::variant<watch::WatchEvent, Task>;

// The queue from other threads to the controller's. When it is full they wait, and so does the
// API server: memory stays bounded however fast objects come.
class Inbox {
 public:
  // Waits for room. Drops `message` once the inbox is closed.
  void Push(Message message);
  // Never waits, and no batch gathers after it.
  void Post(Task task);

  // Replaces `batch` by all that has come, waiting up to `timeout` for something. False once closed.
  bool Take(std::vector<Message>& batch, Duration timeout);

  void Close();
  [[nodiscard]] size_t size() const;

 private:
  mutable std::mutex mutex_;
  std::condition_variable filled_, emptied_;
  std::vector<Message> queue_;
  // The batch before. Each Push frees one item, so that the next is decoded into blocks that malloc
  // still has at hand for that thread.
  std::vector<Message> spent_;
  bool closed_ = false, has_task_ = false;
};

}  // namespace podstall::controller
