#pragma once

#include "engine/groups.h"
#include "engine/journal.h"
#include "engine/pod_machine.h"

namespace podstall::engine {

// The state machine of an owner that lacks Pods: they may be refused, or it is a Job that gave up.
class OwnerMachine {
 public:
  struct OwnerDecision {
    std::optional<diagnosis::OwnerStall> stall;  // Perhaps not overdue yet.
    MaybeTime stalls_at;
    std::optional<Episode> recovered;
    Journal::Ending ending = Journal::Ending::kUnknown;  // If an episode has just ended.
    MaybeTime gave_up;
    bool announce = false;
    MaybeTime recheck_at;
    bool settled = false;  // The machine is no longer needed.
  };

  // Whether an owner in this state needs a machine.
  [[nodiscard]] static bool Concerns(const diagnosis::OwnerState& state, WallTime now);

  // `meta` has the labels and annotations that its Pods would have. Without a state, the owner
  // cannot be seen, and only its Events are known.
  void Observe(model::Owner self, model::Meta meta, std::optional<diagnosis::OwnerState> state);
  // `last_hold` tells what held the last Pod of a Job that gave up. It is called only if that is needed.
  using LastHold = std::function<std::optional<diagnosis::OwnerStall>(const diagnosis::OwnerState& job)>;
  [[nodiscard]] OwnerDecision Decide(const Group& group, const Context& context, bool publishes,
                                     const LastHold& last_hold);
  void Resume();

  [[nodiscard]] bool IsSettled(const diagnosis::Evidence& evidence, WallTime now) const;
  [[nodiscard]] const model::Owner& self() const { return self_; }
  [[nodiscard]] const model::Meta& meta() const { return meta_; }
  [[nodiscard]] const std::optional<Episode>& episode() const { return episode_; }

 private:
  [[nodiscard]] diagnosis::OwnerState State(const diagnosis::Evidence& evidence, WallTime now) const;
  [[nodiscard]] std::optional<diagnosis::OwnerStall> LostPods(const Group& group,
                                                              const LastHold& last_hold) const;

  model::Owner self_;
  model::Meta meta_;
  std::optional<diagnosis::OwnerState> state_;
  std::optional<Episode> episode_;
  bool resumed_ = true;
};

}  // namespace podstall::engine
