#pragma once

#include "wait/follower.h"

namespace podstall::wait {

// Has the kinds of a release that are no workloads watched, as they come to light. None has to be installed
// or readable.
class ResourceKinds {
 public:
  // The references must outlive it. `home` is where to look for the Pods of a resource without a namespace.
  ResourceKinds(WaitContext& context, ReleaseWatches& watches, std::string home)
      : context_(context), watches_(watches), home_(std::move(home)) {}

  // The custom kinds of which an object has the release's labels, each with its namespace. It lists them all.
  [[nodiscard]] std::vector<model::ObjectRef> WithLabels(const Release& release);
  // The same for those that have a row, whatever their objects.
  [[nodiscard]] static std::vector<model::ObjectRef> WithRows(const Release& release);

  // Watches these objects' kinds, and the workloads beside them. Returns false if discovery fails for now.
  bool Watch(std::span<const model::ObjectRef> objects);
  // Watches the kinds that stand between the resources in a namespace and their Pods, queues' tickets,
  // and what the resources need.
  void WatchRelatives(const std::string& ns);
  // Whether its kind is watched there only because something needs one.
  [[nodiscard]] bool IsOnlyNeeded(const model::ObjectRef& it) const {
    return needed_.contains({it.kind, it.ns});
  }
  // Why the object cannot be followed, or "".
  [[nodiscard]] std::string WhyUnseen(const model::ObjectRef& object) const;

  // Gives a kind without a row one that says whether an answer is owed. `typed` says that the user expects
  // it. Returns whether the kind is known to get no status.
  bool Learn(model::Kind kind, bool typed);
  // A kind that nothing has answered so far owes an answer once one of its objects has a status.
  void Relearn();
  // Warns of those that still have none.
  void WarnOfSilence() const;

 private:
  WaitContext& context_;
  ReleaseWatches& watches_;
  const std::string home_;
  std::map<model::Kind, kube::ServedKind> served_;        // Those that Watch has found.
  std::set<std::pair<model::Kind, std::string>> needed_;  // With the namespace.
  std::map<model::Kind, bool> silent_;                    // What Learn has returned.
  std::set<model::Kind> unproven_;                        // They provide for a status, but no object has one.
  int failed_discoveries_ = 0;
  Duration next_discovery_{};  // Since the wait began.
};

}  // namespace podstall::wait
