#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <variant>

#include "diagnosis/evidence.h"
#include "engine/engine.h"
#include "model/workload.h"

namespace podstall::controller {

struct PodNews {
  std::shared_ptr<const model::Pod> pod;
  bool live = false;
};

struct FactNews {
  model::Reference about;
  diagnosis::EventFact fact;
};

struct Deletion {
  engine::Scope::Kind kind;
  model::Meta meta;
};

struct FeedNews {
  enum class What : uint8_t { kListBegan, kListEnded, kContact, kFailed, kRefused };
  size_t feed;
  What what;
};

// Work to do on the controller's thread.
using Task = std::function<void()>;

using News =
    std::variant<PodNews, FactNews, model::Node, model::Namespace, model::Workload, Deletion, FeedNews, Task>;

// The queue from the network threads to the controller's. When it is full they wait, and so does the
// API server: memory stays bounded however fast objects come.
class Inbox {
 public:
  // Waits for room. Drops `news` once the inbox is closed.
  void Push(News news);
  // Never waits.
  void Post(Task task);

  // Replaces `batch` by all that has come, waiting up to `timeout` for something. False once closed.
  bool Take(std::vector<News>& batch, Duration timeout);

  void Close();
  [[nodiscard]] size_t size() const;

 private:
  mutable std::mutex mutex_;
  std::condition_variable filled_, emptied_;
  std::vector<News> queue_;
  // The batch before. Each Push frees one item, so that the next is decoded into blocks that malloc
  // still has at hand for that thread.
  std::vector<News> spent_;
  bool closed_ = false;
};

}  // namespace podstall::controller
