#pragma once

#include <absl/container/node_hash_map.h>

#include <span>

#include "base/fairness.h"
#include "state/log_store.h"

namespace podstall::controller {

// Decides which log is read next, and when the engine gets an answer. One read stands for a group of alike
// Pods. Namespaces take turns, and within each its workloads. It reads no clock and does no I/O.
class LogQueue {
 public:
  static constexpr size_t kUsualCapacity = 10'000;

  enum class Result : uint8_t { kOk, kGone, kForbidden, kError };
  // As Engine::PutLog.
  using Answer = std::function<void(const state::LogRequest&, logs::Reading, WallTime)>;

  // Beyond `capacity` groups, the namespace that has the most loses one.
  explicit LogQueue(Answer answer, size_t capacity = kUsualCapacity)
      : answer_(std::move(answer)), capacity_(capacity) {}

  // It never answers at once, so a subscriber of the engine may call it.
  void Want(const state::LogRequest& request, WallTime now);
  // For a reader who is looking: of these runs, a few that still go on are read again, if their last reading
  // is a minute old and no other read is due.
  void Refresh(std::span<const state::LogRequest> requests, WallTime now);
  // Reads every group that it remembers once more, as soon as the rate allows.
  void WantAllAgain();
  // The read to begin now, if any. Its group gets no other until Finish.
  [[nodiscard]] std::optional<state::LogRequest> Take(WallTime now);
  void Finish(const state::LogRequest& request, Result result, logs::Reading reading, WallTime now);

  [[nodiscard]] size_t size() const { return groups_.size(); }
  // Whether Take has left a read that only the rate holds back.
  [[nodiscard]] bool HasDue() const { return !turns_.empty(); }

 private:
  using Key = state::Key;

  struct Group {
    std::string ns;
    Key workload = 0;
    // The latest failure first. The others are for when its Pod is gone or its node is down.
    std::vector<state::LogRequest> pods;
    bool wanted = false;
    bool reading = false;
    WallTime due;  // Its place in `timers_` or `turns_`. If it is not wanted, it is then forgotten.
    WallTime tried, read;
    Duration pause{};  // From `tried` to the next try.
    int failures = 0;  // In a row.
    size_t said = 0;   // A hash of the last reading's gist.
  };
  // After a 403, a namespace is asked only now and then whether the right has come.
  struct Refusal {
    WallTime until;
    Duration pause{};
  };

  void Unplace(Key key, const Group& group);
  void Place(Key key, Group& group);
  void Erase(Key key);
  void NoteFailure(const state::LogRequest& request, Group& group, WallTime now);

  Answer answer_;
  size_t capacity_;
  absl::node_hash_map<Key, Group> groups_;  // By LogRequest::alike.
  Shares<std::string, Key> shares_;
  absl::btree_set<std::pair<WallTime, Key>> timers_;
  Turns<std::string, Turns<Key, absl::btree_set<std::pair<WallTime, Key>>>> turns_;  // Those that are due.
  absl::flat_hash_map<std::string, Refusal> refusals_;
  WallTime paid_until_;
};

}  // namespace podstall::controller
