#pragma once

#include "diagnosis/finding.h"
#include "model/event.h"
#include "model/pod.h"
#include "state/key.h"

// A workload whose Pods the kubelet evicts again and again.
namespace podstall::diagnosis {

struct Eviction {
  state::Key pod = 0;  // The UidKey that its Events are filed under.
  std::string name, node;
  MaybeTime created;  // Empty if only the Event is left of the Pod.
  WallTime at;
  std::string reason;  // The kubelet's message.
  // A Pod that exits with code 0 when it is evicted ends as Succeeded, and only its Event proves the
  // eviction.
  bool proven = true;
  bool from_event = false;  // Its time is then that of the decision, which the status does not show.
};

// Each is empty for a Pod that was not evicted, or an Event that tells of something else.
[[nodiscard]] std::optional<Eviction> EvictionOf(const model::Pod& pod);
[[nodiscard]] std::optional<Eviction> EvictionOf(const model::Event& event);

struct EvictionLoop {
  WallTime first, last;
  WallTime ends;  // Unless another Pod is evicted by then.
  Finding finding;
};

// The recent evictions of one owner's Pods: a bounded number, oldest first.
class EvictionHistory {
 public:
  // An eviction that is older than this is no part of a loop that still runs.
  static constexpr Duration kKeptFor = 2h;

  // A Pod and its Event tell of one eviction.
  void Add(Eviction eviction);
  // Adds what a Pod tells to its eviction, if there is one. Its own status need not show the eviction.
  void Complete(state::Key pod, MaybeTime created, const std::string& node);
  void Expire(WallTime now);

  [[nodiscard]] const std::vector<Eviction>& all() const { return evictions_; }
  // A loop is three Pods or more, each of which was created after the one before it was evicted. So Pods that
  // are evicted together count once.
  [[nodiscard]] std::optional<EvictionLoop> FindLoop(WallTime now) const;

 private:
  std::vector<Eviction> evictions_;
};

}  // namespace podstall::diagnosis
