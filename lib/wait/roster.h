#pragma once

#include <list>

#include "wait/changed_workloads.h"
#include "wait/command_tracker.h"
#include "wait/resource_kinds.h"
#include "wait/waiter.h"

namespace podstall::wait {

// Finds out what belongs to a release, and gives each part a Follower.
class Roster {
 public:
  // The references must outlive it.
  Roster(const WaitOptions& options, WaitContext& context, ReleaseWatches& watches)
      : options_(options), context_(context), watches_(watches), kinds_(context, watches, options.Home()) {}

  // Without a command, the workloads are known from the start. The watches show the rest.
  void ListWorkloads();
  // It comes after the watches of the workloads.
  void WatchResources();
  // For a command that is about to begin, once the watches are current.
  CommandTracker& Track();
  // Adds what the watches show. `ended` says that the command has succeeded. Returns false if it has begun a
  // watch, which must first catch up.
  [[nodiscard]] bool Update(bool ended);
  void WarnOfSilence() const { kinds_.WarnOfSilence(); }

  [[nodiscard]] std::list<Follower>& followers() { return followers_; }
  // Null without a command.
  [[nodiscard]] CommandTracker* tracker() { return tracker_ ? &*tracker_ : nullptr; }
  // Whether more may yet have to be followed.
  [[nodiscard]] bool is_open() const { return open_; }
  [[nodiscard]] std::string NameOf(const model::ObjectRef& object) const;

 private:
  [[nodiscard]] Follower* FollowerOf(const std::string& uid);
  Follower& Add(const model::ObjectRef& object);
  Follower& AddWatched(const model::ObjectRef& object);
  void AddIfMissing(const model::ObjectRef& object);
  void AddListed(const Named& named);
  void AddChanged();
  void AddUnchanged(bool last);
  void AddNamed();
  void AddResources();
  void OnAbsent(const Named& named, const inspector::Inspector& seen);
  // Whether it cannot be followed, which it then tells.
  bool IsUnseen(const Named& named);
  // What is no workload, and is named by the user or in the command's manifests.
  [[nodiscard]] std::vector<model::ObjectRef> KnownResources() const;
  void WatchRelatives();
  // Holds off the stall of a resource whose need the running command has yet to make.
  void AwaitNeeds();

  const WaitOptions& options_;
  const Release& release_ = options_.release;
  WaitContext& context_;
  ReleaseWatches& watches_;
  ResourceKinds kinds_;
  std::vector<model::ObjectRef> labelled_;  // The kinds of which an object has the release's labels.

  bool open_ = false, ended_ = false;
  std::list<Follower> followers_;
  std::set<std::string> unclaimed_;  // The UIDs of those that are followed only while no Helm has been seen.
  std::optional<ChangedWorkloads> changed_;  // Until the watches show all that the command has done.
  std::optional<CommandTracker> tracker_;
};

}  // namespace podstall::wait
