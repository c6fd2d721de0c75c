#pragma once

#include <map>

#include "engine/groups.h"
#include "engine/report.h"
#include "revisions/store.h"

namespace podstall::engine {

// Judges each new revision once against the one before, and reports it if it starts markedly slower.
class SlowdownTracker {
 public:
  // The references must outlive it.
  SlowdownTracker(Groups& groups, const revisions::RevisionStore& rollouts, Output& output)
      : groups_(groups), rollouts_(rollouts), output_(output) {}

  // `pod` has just got through its start-up, and is in the workload's history.
  void Note(const TopOwner& workload, const model::Meta& pod, WallTime now);
  void Advance(WallTime now);
  [[nodiscard]] MaybeTime Next() const { return next_; }

 private:
  // A revision that has yet to be judged.
  struct Pending {
    std::string revision;
    WallTime due;
    std::string changes;  // Such as "changed env DB_HOST". Empty if that is not known.
  };

  void Judge(TopOwner& workload, const Pending& pending);

  Groups& groups_;
  const revisions::RevisionStore& rollouts_;
  Output& output_;
  std::map<Key, Pending> pending_;  // By workload.
  MaybeTime next_;                  // No later than the first that is due.
};

}  // namespace podstall::engine
