#include "wait/release_watches.h"

#include <algorithm>
#include <set>

#include "base/error.h"

namespace podstall::wait {
namespace {

using model::Kind;

// An API server that has just restarted refuses everyone until it has read the roles.
constexpr Duration kForbiddenPatience = 1min;
// For a custom kind that has never been listed, and for one that has.
constexpr Duration kFirstListPatience = 10s;
constexpr Duration kKindPatience = 1min;

bool IsDenied(const watch::WatchStatus& status) {
  return status.denied_since && (!status.has_worked || Now() - *status.denied_since > kForbiddenPatience);
}

bool Covers(const watch::WatchStatus& status, Kind kind, const std::string& ns) {
  return status.selection.kind == kind && (status.selection.ns.empty() || status.selection.ns == ns);
}

}  // namespace

ReleaseWatches::ReleaseWatches(kube::Client& client, inspector::Cluster& cluster,
                               const engine::Policy& policy)
    : feed_(std::make_shared<inspector::WatchFeed>(
          &cluster, [this](const model::Object& object) { return IsWorthKeeping(object); })),
      inspector_(std::make_shared<inspector::Inspector>(feed_, inspector::Scope{}, policy, Now())),
      watches_(client, [this](watch::WatchEvent event) {
        const std::scoped_lock lock(mutex_);
        events_.push_back(std::move(event));
      }) {}

// The Pods that went with a failed Job still tell why it failed.
bool ReleaseWatches::IsWorthKeeping(const model::Object& object) const {
  const auto& meta = MetaOf(object);
  const auto* pod = std::get_if<model::Pod>(&object);
  const auto is_it = [&](const auto& each) { return SameName(each, {KindOf(object), meta.ns, meta.name}); };
  return IsDeployed(KindOf(object), meta) || std::ranges::any_of(workloads_, is_it) ||
         (pod != nullptr && pod->status.phase == "Failed" &&
          model::TraitsOf(meta.Controller()->kind).runs_to_completion);
}

void ReleaseWatches::Watch(std::vector<model::ObjectRef> workloads, const std::vector<std::string>& search,
                           bool needs_all) {
  workloads_ = std::move(workloads);
  needs_all_ = needs_all;
  std::set<std::pair<Kind, std::string>> wanted;
  const auto add = [&](Kind kind, const std::string& ns) {
    for (const Kind each : {kind, TraitsOf(kind).child.value_or(kind), Kind::kPod, Kind::kEvent})
      wanted.emplace(each, ns);
  };
  for (const auto& ns : search) {
    for (const Kind kind : RollingKinds()) add(kind, ns);
  }
  for (const auto& workload : workloads_) {
    if (RollsOut(workload.kind)) add(workload.kind, workload.ns);
  }
  for (const auto& [kind, ns] : wanted) {
    if (ns.empty() || !wanted.contains({kind, ""})) watches_.Add({kind, ns});
  }
}

void ReleaseWatches::WatchOnly(const model::ObjectRef& only, const inspector::Inspector& listed) {
  workloads_ = {only};
  watches_.Add({only.kind, only.ns, "", inspector::FieldIs("metadata.name", only.name)});
  if (const auto* workload = listed.FindWorkload(only)) {
    for (const auto& part : inspector::PartsOf(*workload)) watches_.Add(part);
  }
  watches_.Add({Kind::kEvent, only.ns});
}

bool ReleaseWatches::AddOptional(const watch::Selection& selection) {
  first_optional_ = std::min(first_optional_, statuses().size());
  const auto covers = [&](const auto& status) { return Covers(status, selection.kind, selection.ns); };
  if (std::ranges::any_of(statuses(), covers)) return false;
  watches_.Add(selection);
  return true;
}

void ReleaseWatches::AddWorkloads(const std::string& ns) {
  for (const Kind kind : RollingKinds()) AddOptional({kind, ns});
  for (const Kind kind : {Kind::kReplicaSet, Kind::kEvent}) AddOptional({kind, ns});
}

bool ReleaseWatches::IsBroken(const watch::WatchStatus& status) const {
  return IsCustom(status.selection.kind) && status.failure && !status.failure->throttled &&
         std::max(status.failing_since, last_outage_) <
             Now() - (status.has_worked ? kKindPatience : kFirstListPatience);
}

std::string ReleaseWatches::WhyUnseen(Kind kind, const std::string& ns) const {
  for (const auto& status : statuses()) {
    if (Covers(status, kind, ns) && (IsDenied(status) || IsBroken(status))) return status.failure->message;
  }
  return "";
}

bool ReleaseWatches::Update(const Relists& relists) {
  std::unique_lock lock(mutex_);
  const auto events = std::exchange(events_, {});
  lock.unlock();
  for (const auto& event : events) watches_.Apply(event, *feed_, Now());
  for (const auto& [ns, listed] : relists.last()) feed_->Adopt(listed->snapshot(), Now());
  inspector_->Update(Now());

  outage_.clear();
  throttled_ = true;
  bool synced = true;
  for (size_t i = 0; i < statuses().size(); ++i) {
    const auto& status = statuses()[i];
    if (IsDenied(status) || IsBroken(status)) {
      if (i < first_optional_ && (needs_all_ || RollsOut(status.selection.kind)))
        throw Error(status.failure->message);
      continue;
    }
    // Events wait for Pods, which may be forbidden.
    if (i >= first_optional_ && status.selection.kind == Kind::kEvent) continue;
    synced = synced && status.sync == state::SyncStatus::kSynced;
    if (status.failure && !status.failure->throttled) throttled_ = false;
    if (status.failure && outage_.empty() && !IsCustom(status.selection.kind))
      outage_ = status.failure->message;
  }
  if (!outage_.empty()) last_outage_ = Now();
  return synced;
}

std::optional<model::ObjectRef> ReleaseWatches::FindLive(model::ObjectRef name) const {
  const auto is_it = [&](Kind kind, const model::Meta& meta) {
    name.uid = meta.uid;
    return SameName({kind, meta.ns, meta.name}, name) && !IsGone(name);
  };
  for (const auto& workload : inspector_->snapshot().workloads) {
    if (is_it(workload.kind, workload.meta)) return name;
  }
  for (const auto& object : inspector_->snapshot().others) {
    const auto& meta = MetaOf(object);
    if (is_it(KindOf(object), meta)) return model::ObjectRef{name.kind, meta.ns, meta.name, meta.uid};
  }
  for (const auto& pod : inspector_->PodsOf(name)) {
    if (is_it(Kind::kPod, pod->meta)) return name;
  }
  return std::nullopt;
}

std::vector<const model::CustomResource*> ReleaseWatches::Resources() const {
  std::vector<const model::CustomResource*> resources;
  for (const auto& object : inspector_->snapshot().others) {
    if (const auto* resource = std::get_if<model::CustomResource>(&object)) resources.push_back(resource);
  }
  return resources;
}

std::vector<Deployable> ReleaseWatches::Deployables() const {
  auto all = DeployablesIn(inspector_->snapshot());
  for (auto& each : all) each.gone = IsGone(each.Ref());
  return all;
}

}  // namespace podstall::wait
