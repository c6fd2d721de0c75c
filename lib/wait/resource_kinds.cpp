#include "wait/resource_kinds.h"

#include <fmt/core.h>

#include <future>

#include "base/text.h"
#include "custom/resource.h"
#include "inspector/target.h"

namespace podstall::wait {
namespace {

using model::Kind;

constexpr Duration kRediscoverEvery = 3s;
constexpr int kMostFailedDiscoveries = 10;
constexpr size_t kListsAtOnce = 8;
constexpr size_t kMostKindsNamed = 5;
// An operator that answers at all has done so by this age.
constexpr Duration kAnsweredBy = 5min;

// What the objects of a kind show.
struct Evidence {
  Kind kind{};
  bool has_status = false, has_old = false;

  void Add(const model::Object& object) {
    const auto* resource = std::get_if<model::CustomResource>(&object);
    if (resource == nullptr || resource->kind != kind) return;
    has_status = has_status || resource->has_status;
    has_old = has_old || resource->meta.created < Now() - kAnsweredBy;
  }
};

Evidence EvidenceIn(const ReleaseWatches& watches, Kind kind) {
  Evidence evidence{kind};
  for (const auto& object : watches.inspector()->snapshot().others) evidence.Add(object);
  return evidence;
}

void UseRow(Kind kind, bool answers) {
  const custom::Row row{
      .kind = kind, .operator_name = fmt::format("the operator of {}", Info(kind).group), .answers = answers};
  custom::UseRows({&row, 1});
}

}  // namespace

std::vector<model::ObjectRef> ResourceKinds::WithLabels(const Release& release) {
  if (release.labels.empty() || release.namespaces.empty()) return {};
  auto& cluster = context_.cluster;
  const auto discovery = cluster.Served(context_.timed_out);
  if (discovery->failure)
    context_.log.Warn("Custom resources were not followed: " + discovery->failure->message);
  std::vector<watch::Selection> lists;
  for (const auto& served : discovery->kinds) {
    if (!IsOperatorsGroup(served.group)) continue;
    const auto kind = ServedCustomKind(cluster, served.group, served.kind, context_.timed_out);
    const auto* row = kind ? custom::RowOf(*kind) : nullptr;
    for (const auto& ns : release.namespaces) {
      // A workload may have the labels on its Pod template alone.
      if (kind && IsCustom(*kind) && (served.namespaced || ns.empty()))
        lists.push_back({*kind, ns, row != nullptr && row->is_workload ? "" : release.labels});
    }
  }

  // Empty if the list fails.
  const auto has_any = [&](const watch::Selection& list) -> std::optional<bool> {
    bool any = false;
    const auto note = [&](const std::optional<model::Object>& object) {
      any = any || (object && MetaOf(*object).owners.empty());
    };
    return cluster.Read({list}, note, context_.timed_out) ? std::nullopt : std::optional(any);
  };
  std::vector<model::ObjectRef> found;
  std::vector<std::string> unread;
  std::vector<std::future<std::optional<bool>>> answers;
  for (size_t i = 0; i < lists.size(); ++i) {
    while (answers.size() < std::min(i + kListsAtOnce, lists.size()))
      answers.push_back(std::async(std::launch::async, has_any, lists[answers.size()]));
    const auto any = answers[i].get();
    if (!any) unread.push_back(lists[i].Resource().Name());
    if (any.value_or(false)) found.push_back({lists[i].kind, lists[i].ns});
  }
  if (const size_t count = unread.size(); count > 0) {
    unread.resize(std::min(count, kMostKindsNamed));
    context_.log.Say(
        fmt::format("Note: {} of custom resource could not be listed, so none of those is followed: {}{}",
                    Counted(count, "kind"), Join(unread, ", "), count > unread.size() ? ", ..." : "."),
        report::Style::kYellow);
  }
  return found;
}

std::vector<model::ObjectRef> ResourceKinds::WithRows(const Release& release) {
  std::vector<model::ObjectRef> kinds;
  for (const auto* row : custom::Rows()) {
    for (const auto& ns : release.namespaces) {
      if (Info(row->kind).namespaced && !row->is_ticket) kinds.push_back({row->kind, ns});
    }
  }
  return kinds;
}

bool ResourceKinds::Watch(std::span<const model::ObjectRef> objects) {
  std::shared_ptr<const kube::Discovery> lacking;
  for (const auto& object : objects) {
    const Kind kind = object.kind;
    if (IsCustom(kind) && !served_.contains(kind)) {
      const auto discovery = context_.cluster.Served(context_.timed_out);
      const auto* served = discovery->Find(Info(kind).group, Name(kind));
      if (served == nullptr) {
        lacking = discovery;
        continue;
      }
      served_.emplace(kind, *served);
    }
    const bool namespaced = !IsCustom(kind) || served_.at(kind).namespaced;
    needed_.erase({kind, namespaced ? object.ns : ""});
    for (const auto& part : ListsFor(kind, namespaced ? object.ns : "")) watches_.AddOptional(part);
    if (!custom::IsSilent(kind)) watches_.AddWorkloads(namespaced ? object.ns : home_);
  }
  if (!lacking) return true;
  if (const auto now = context_.log.Elapsed(); now >= next_discovery_) {
    context_.cluster.Rediscover();  // The release may yet install it.
    next_discovery_ = now + kRediscoverEvery;
    failed_discoveries_ = lacking->failure ? failed_discoveries_ + 1 : 0;
  }
  return !lacking->failure || failed_discoveries_ >= kMostFailedDiscoveries;
}

void ResourceKinds::WatchRelatives(const std::string& ns) {
  const auto& snapshot = watches_.inspector()->snapshot();
  const auto& place = ns.empty() ? home_ : ns;
  std::set<std::pair<std::string_view, std::string_view>> kinds;  // With the group first.
  const auto add = [&](std::string_view its_ns, std::span<const model::Owner> owners) {
    for (const auto& owner : owners) {
      if (place.empty() || its_ns == place) kinds.emplace(model::ApiGroup(owner.api_version), owner.kind);
    }
  };
  for (size_t i = 0; i < snapshot.pods.size(); ++i) add(snapshot.pods.Tag(i).ns, snapshot.pods.Tag(i).owners);
  for (const auto& workload : snapshot.workloads) add(workload.meta.ns, workload.meta.owners);
  for (const auto& object : snapshot.others) add(MetaOf(object).ns, MetaOf(object).owners);
  for (const auto* row : custom::Rows()) {
    if (row->is_ticket) kinds.emplace(Info(row->kind).group, Name(row->kind));
  }
  for (const auto& [group, name] : kinds) {
    const auto kind = IsOperatorsGroup(group)
                          ? ServedCustomKind(context_.cluster, group, name, context_.timed_out)
                          : std::nullopt;
    if (kind && IsCustom(*kind) && Info(*kind).namespaced) watches_.AddOptional({*kind, place});
  }
  for (const auto* resource : watches_.Resources()) {
    if (!OneOf(resource->meta.ns, {"", ns})) continue;
    for (const auto& need : custom::Needs(*resource)) {
      const bool served = IsCustom(need.kind) && ServedCustomKind(context_.cluster, Info(need.kind).group,
                                                                  Name(need.kind), context_.timed_out);
      if (served && watches_.AddOptional({need.kind, need.ns})) needed_.emplace(need.kind, need.ns);
    }
  }
}

std::string ResourceKinds::WhyUnseen(const model::ObjectRef& object) const {
  if (IsCustom(object.kind) && !served_.contains(object.kind)) {
    const auto discovery = context_.cluster.Served(context_.timed_out);
    return discovery->failure ? discovery->failure->message : "the cluster has no such kind";
  }
  auto why = watches_.WhyUnseen(object.kind, object.ns);
  if (why.empty() && !custom::IsSilent(object.kind))
    why = watches_.WhyUnseen(Kind::kPod, object.ns.empty() ? home_ : object.ns);
  return why;
}

bool ResourceKinds::Learn(Kind kind, bool typed) {
  if (!IsCustom(kind)) return false;
  if (silent_.contains(kind)) return silent_.at(kind);
  if (const auto* row = custom::RowOf(kind)) return !row->answers && row->signs.empty();
  const bool listed = custom::IsSilent(kind);
  const bool provides = !listed && served_.contains(kind) && served_.at(kind).has_status;
  auto evidence = EvidenceIn(watches_, kind);
  if (!listed && !evidence.has_status) {  // Other namespaces may tell, if they can be read.
    const auto add = [&](const std::optional<model::Object>& object) {
      if (object) evidence.Add(*object);
    };
    std::ignore = context_.cluster.Read({{kind}}, add, context_.timed_out);
  }
  const bool answers = provides && (typed || evidence.has_status);
  UseRow(kind, answers);
  if (provides && !answers) unproven_.insert(kind);
  return silent_[kind] = listed || (!answers && !evidence.has_status && (!provides || evidence.has_old));
}

void ResourceKinds::Relearn() {
  for (const Kind kind : std::set(unproven_)) {
    if (!EvidenceIn(watches_, kind).has_status) continue;
    UseRow(kind, /*answers=*/true);
    unproven_.erase(kind);
  }
}

void ResourceKinds::WarnOfSilence() const {
  for (const Kind kind : unproven_) {
    context_.log.Warn(fmt::format(
        "No {} has a status, so none was awaited. If they should, check that their operator runs.",
        Name(kind)));
  }
}

}  // namespace podstall::wait
