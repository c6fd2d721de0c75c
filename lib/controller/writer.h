#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "controller/instruments.h"
#include "controller/write_queue.h"
#include "kube/client.h"
#include "kube/failure_log.h"

namespace podstall::controller {

inline constexpr size_t kMaxEventMessage = 1024;

// The one path for writes to the cluster, under one rate limit. It sends Events and annotations on threads
// of its own, and retries those that fail. Only SendInTurn waits for the network. Safe from any thread.
class Writer {
 public:
  // `may_write` is asked before each request. `instance` names this replica in Events.
  Writer(kube::Client& client, Instruments& instruments, config::Writes limits, std::string instance,
         std::function<bool()> may_write);
  ~Writer();

  // Of `about`, only the names and the workload count. The server refuses a second Event of the same `name`.
  void AddEvent(const engine::Report& about, bool warning, std::string_view reason, std::string name,
                const std::string& message);
  // For a write whose caller needs the answer. It waits for its turn under the rate limit, and is sent once.
  [[nodiscard]] kube::Response SendInTurn(const std::string& verb, const kube::Resource& resource,
                                          const kube::Request& request, const std::stop_token& stop);
  // Holds writes back until `time`, while a wave of stalls comes in: workloads can take turns only
  // once they are all in line.
  void HoldUntil(WallTime time);

  // Calls `change` with the queue, under the lock.
  void Edit(const auto& change) {
    const std::lock_guard lock(mutex_);
    change(queue_);
    instruments_.suppressed_events.Increment(static_cast<double>(queue_.TakeDropped()));
    ++changes_;
    if (queue_.size() > 0) changed_.notify_one();
  }
  [[nodiscard]] size_t depth() const;

 private:
  void Work(const std::stop_token& stop);
  // Returns how long to wait before trying again, if that is worth it.
  std::optional<Duration> Send(const Write& write, const std::stop_token& stop);

  kube::Client& client_;
  Instruments& instruments_;
  const std::string instance_;
  const std::function<bool()> may_write_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  uint64_t changes_ = 0;
  WallTime held_until_;
  WriteQueue queue_;
  kube::FailureLog event_failures_, patch_failures_;
  std::vector<std::jthread> workers_;
};

}  // namespace podstall::controller
