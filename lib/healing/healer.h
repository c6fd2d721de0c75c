#pragma once

#include <atomic>
#include <mutex>

#include "base/fairness.h"
#include "healing/cluster.h"
#include "sizing/policy.h"

namespace podstall::healing {

// Turns failures into decisions and, if the policy says so, has stuck Pods replaced.
//
// No replacement can follow from another, even across restarts and replicas. A Pod is evicted only if
// it is older than the decision, and only once every replica has had time to learn of that. So its
// successor is too young to be evicted, whatever requests it gets.
//
// Namespaces take turns at decisions and at evictions, so that many failures in one delay no other's.
//
// Observe and CancelEviction are safe from any thread and never wait for the cluster. Step is for one thread.
class Healer {
 public:
  // How long a decision must have been seen here before the other replicas are taken to know it.
  static constexpr Duration kSettle = 5s;

  // Steady time orders the steps. Wall time is only written into decisions.
  using Instant = std::chrono::steady_clock::time_point;

  struct Round {
    Instant instant;
    WallTime now;
    const sizing::Policy& policy;
    // As last watched. Null while this replica does not lead, or cannot see the record.
    const Decisions* decisions = nullptr;
    bool events = true;
    bool dry_run = false;
  };

  struct Counts {
    std::atomic<uint64_t> decided, replaced, failed, dropped;
  };

  explicit Healer(Cluster& cluster) : cluster_(cluster) {}

  // Takes the newest state of a Pod that the policy covers.
  void Observe(const model::Pod& pod, Instant instant);
  // For one that it does not cover, as when its user has just opted it out: it will not be evicted.
  void CancelEviction(const model::Meta& pod);

  // Does what is due: at most one write of the record and one eviction. Blocks on the cluster.
  void Step(const Round& round, const std::stop_token& stop = {});

  [[nodiscard]] const Counts& counts() const { return counts_; }
  [[nodiscard]] size_t open_failures() const;

 private:
  struct TrackedFailure {
    FailedInit failure;
    Instant seen;          // The Pod's last update that showed the failure.
    Instant next_try;      // For the decision, and then for the eviction.
    bool decided = false;  // The watched record has the decision.
    bool closed = false;   // Kept so that further updates of the Pod do not start it again.
  };
  using Key = std::tuple<std::string, std::string, std::string>;  // Namespace, Pod UID, container.

  struct Due {
    std::vector<FailedInit> decisions;
    std::optional<FailedInit> eviction;
  };

  // These need the mutex held.
  void CancelEvictionLocked(const model::Meta& pod);
  [[nodiscard]] bool MakeRoom(const std::string& ns);
  void Forget(const Key& key);

  [[nodiscard]] Due TakeDue(const Round& round);
  void Decide(const Round& round, std::span<const FailedInit> failures, const std::stop_token& stop);
  void Replace(const Round& round, const FailedInit& failure, const std::stop_token& stop);
  void Close(const FailedInit& failure);

  Cluster& cluster_;
  Counts counts_;
  std::optional<Instant> last_eviction_;           // These are Step's own.
  std::string last_decided_in_, last_evicted_in_;  // The namespaces that had the last turns.

  mutable std::mutex mutex_;  // Never held during a call to the cluster.
  std::map<Key, TrackedFailure> tracked_;
  Shares<std::string, Key> shares_;  // Of `tracked_`, by namespace.
};

}  // namespace podstall::healing
