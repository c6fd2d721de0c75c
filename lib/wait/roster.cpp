#include "wait/roster.h"

#include <fmt/core.h>

#include <algorithm>

#include "custom/resource.h"
#include "inspector/untraced.h"

namespace podstall::wait {

std::string Roster::NameOf(const model::ObjectRef& object) const {
  return inspector::Target::Of(object).Text() +
         (object.ns == options_.ns || object.ns.empty() ? "" : " in namespace " + object.ns);
}

Follower* Roster::FollowerOf(const std::string& uid) {
  const auto found =
      std::ranges::find_if(followers_, [&](const Follower& each) { return each.object().uid == uid; });
  return found == followers_.end() ? nullptr : &*found;
}

Follower& Roster::Add(const model::ObjectRef& object) {
  const auto is_typed = [&](const Named& each) { return each.typed && each.object.kind == object.kind; };
  const bool silent = kinds_.Learn(object.kind, std::ranges::any_of(release_.named, is_typed));
  context_.relists.Follow(object);
  return followers_.emplace_back(context_, object, NameOf(object), silent);
}

Follower& Roster::AddWatched(const model::ObjectRef& object) {
  // For the limits that the namespace sets.
  if (!context_.relists.last().contains(object.ns)) context_.relists.Quick(object.ns, context_.timed_out);
  return Add(object);
}

void Roster::OnAbsent(const Named& named, const inspector::Inspector& seen) {
  const auto& object = named.object;
  if (named.may_be_absent) {
    return context_.log.Warn(
        fmt::format("{} was not followed: it is a Helm hook, and is not there.", NameOf(object)));
  }
  const auto question = DidYouMean(seen.snapshot(), seen.owners(), inspector::Scope::Of(object));
  throw Error(fmt::format("{} not found in namespace {}; {}", inspector::Target::Of(object).Text(), object.ns,
                          question.empty() ? "apply it first, or give its namespace with -n" : question));
}

bool Roster::IsUnseen(const Named& named) {
  const auto why = RollsOut(named.object.kind) ? "" : kinds_.WhyUnseen(named.object);
  if (why.empty()) return false;
  if (named.typed) throw Error(why);
  context_.log.Warn(fmt::format("{} was not followed: {}.", NameOf(named.object), why));
  return true;
}

void Roster::AddListed(const Named& named) {
  auto object = named.object;
  const auto listed = context_.relists.First(object.ns, context_.timed_out);
  const auto* workload = listed->FindWorkload(object);
  const auto pod = listed->FindPod(object);
  if (workload == nullptr && !pod) {
    if (const auto why = listed->feed().WhyForbidden(object.kind); !why.empty()) throw Error(why);
    return OnAbsent(named, *listed);
  }
  object.uid = (pod ? pod->meta : workload->meta).uid;
  if (FollowerOf(object.uid) == nullptr) Add(object);
}

std::vector<model::ObjectRef> Roster::KnownResources() const {
  auto resources = tracker_ ? tracker_->Resources() : std::vector<model::ObjectRef>();
  for (const auto& named : release_.named) {
    if (!RollsOut(named.object.kind)) resources.push_back(named.object);
  }
  return resources;
}

void Roster::AddChanged() {
  for (const auto& changed : changed_->Take(context_.timed_out)) {
    const auto object = changed.Ref();
    if (kinds_.IsOnlyNeeded(object)) continue;
    const bool named =
        std::ranges::any_of(release_.named, [&](const Named& each) { return SameName(each.object, object); });
    const auto claim = tracker_->Claims(changed);
    if (named || claim == CommandTracker::Claim::kYes) unclaimed_.erase(object.uid);
    if (auto* follower = FollowerOf(object.uid)) {
      follower->OnChange();
    } else if (named || claim != CommandTracker::Claim::kNo) {
      if (!named && claim == CommandTracker::Claim::kUnlessHelm) unclaimed_.insert(object.uid);
      AddWatched(object).OnChange();
    }
  }
  if (!tracker_->runs_helm()) return;
  std::erase_if(followers_, [&](const Follower& follower) {
    if (unclaimed_.erase(follower.object().uid) == 0) return false;
    context_.log.Say(fmt::format("{} was not changed by Helm, and is no longer followed.", follower.name()));
    return true;
  });
}

// The release has not rolled out while an unchanged part of it is stalled.
void Roster::AddUnchanged(bool last) {
  for (const auto& object : tracker_->Deployed(watches_.Deployables(), last)) {
    AddIfMissing(object);
  }
  // Helm changes nothing until its first hooks have ended, and a hook may mend something too.
  const auto is_running_hook = [](const Follower& each) {
    return each.is_hook() && each.state() == RolloutState::kUnderWay;
  };
  if (std::ranges::none_of(followers_, is_running_hook)) return;
  for (auto& follower : followers_) {
    if (follower.is_left_alone()) follower.LeaveAlone();
  }
}

void Roster::AddIfMissing(const model::ObjectRef& object) {
  if (FollowerOf(object.uid) != nullptr) return;
  auto& follower = AddWatched(object);
  if (tracker_) follower.LeaveAlone();
}

// What the user has named counts even if the command has left it alone.
void Roster::AddNamed() {
  for (const auto& named : release_.named) {
    if ((!tracker_ && RollsOut(named.object.kind)) || IsUnseen(named)) continue;
    const auto is_it = [&](const Follower& follower) {
      return SameName(follower.object(), named.object) && follower.state() != RolloutState::kDeleted;
    };
    if (const auto object = watches_.FindLive(named.object)) {
      AddIfMissing(*object);
    } else if (std::ranges::none_of(followers_, is_it)) {
      OnAbsent(named, *watches_.inspector());
    }
  }
}

void Roster::AddResources() {
  if (tracker_) {  // An operator may have given one an owner, so that it no longer looks deployed.
    for (const auto& name : tracker_->Resources()) {
      if (const auto object = IsUnseen({name}) ? std::nullopt : watches_.FindLive(name))
        AddIfMissing(*object);
    }
  } else if (!labelled_.empty()) {
    for (const auto& each : watches_.Deployables()) {
      if (IsCustom(each.kind) && each.IsChosenBy(release_.selector)) AddIfMissing(each.Ref());
    }
  }
}

void Roster::ListWorkloads() {
  auto& relists = context_.relists;
  inspector::ListFeed search(context_.cluster, {}, context_.timed_out);
  for (const auto& ns : release_.namespaces) {
    for (const auto kind : RollingKinds()) search.List({kind, ns}, inspector::ListFeed::IfForbidden::kThrow);
  }
  std::vector<model::ObjectRef> chosen;
  for (const auto& each : DeployablesIn(search.snapshot())) {
    if (each.IsChosenBy(release_.selector)) relists.Follow(chosen.emplace_back(each.Ref()));
  }
  auto workloads = release_.named;
  std::erase_if(workloads, [](const Named& named) { return !RollsOut(named.object.kind); });
  for (const auto& named : workloads) relists.Follow(named.object);
  for (const auto& named : workloads) AddListed(named);
  for (const auto& object : chosen) relists.First(Add(object).object().ns, context_.timed_out);
  labelled_ = kinds_.WithLabels(release_);
  open_ = !labelled_.empty() || workloads.size() < release_.named.size();
}

void Roster::WatchResources() {
  if (!release_.command.empty()) {
    labelled_ = kinds_.WithLabels(release_);
    kinds_.Watch(ResourceKinds::WithRows(release_));
  }
  kinds_.Watch(labelled_);
  kinds_.Watch(KnownResources());
}

CommandTracker& Roster::Track() {
  open_ = true;
  changed_.emplace(context_.cluster, release_.selector, watches_);
  return tracker_.emplace(context_.client, release_, context_.timed_out);
}

void Roster::WatchRelatives() {
  std::set<std::string> namespaces;
  for (const auto& each : followers_) {
    const auto* job = watches_.inspector()->FindWorkload(each.object());
    if (IsCustom(each.object().kind) || (job != nullptr && job->paused)) namespaces.insert(each.object().ns);
  }
  for (const auto& ns : namespaces) kinds_.WatchRelatives(ns);
}

void Roster::AwaitNeeds() {
  const auto is_coming = [&](const model::ObjectRef& need) {
    return !watches_.FindLive(need) && tracker_->MayMake(need);
  };
  for (const auto* resource : watches_.Resources()) {
    auto* follower = FollowerOf(resource->meta.uid);
    if (follower != nullptr && std::ranges::any_of(custom::Needs(*resource), is_coming))
      follower->AwaitNeed();
  }
}

bool Roster::Update(bool ended) {
  const size_t watched = watches_.statuses().size();
  if (changed_) {
    tracker_->Update(ended);
    if (ended && !std::exchange(ended_, true)) {
      context_.cluster.Rediscover();  // The command may have installed kinds.
      kinds_.Watch(kinds_.WithLabels(release_));
    }
  }
  bool last = open_ && kinds_.Watch(KnownResources());
  if (watches_.statuses().size() > watched) return false;
  if (changed_) {
    last = last && ended && changed_->HasCaughtUp(context_.timed_out);
    AddChanged();
    AddUnchanged(last);
    if (!ended) AwaitNeeds();
  }
  if (last) {
    AddNamed();
    AddResources();
    changed_.reset();
    open_ = false;
  }
  std::erase_if(followers_, [&](const Follower& each) {
    return each.state() == RolloutState::kUnderWay && IsUnseen({each.object()});
  });
  kinds_.Relearn();
  WatchRelatives();
  return watches_.statuses().size() == watched;
}

}  // namespace podstall::wait
