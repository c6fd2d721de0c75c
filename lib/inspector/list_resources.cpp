// Which kinds of custom resource a ListFeed lists, besides those that the rules ask about.
#include "base/text.h"
#include "custom/row.h"
#include "inspector/list_feed.h"
#include "inspector/target.h"
#include "model/workload_kinds.h"

namespace podstall::inspector {
namespace {

using GroupAndKind = std::pair<std::string, std::string>;

// Why a kind may add to the answer, the best reason first.
enum class Hint : uint8_t { kHasRow, kOwnsTrouble, kWarned };

// The kinds that own what the snapshot has. The way up ends at the target.
std::set<GroupAndKind> OwnerKinds(const model::Snapshot& snapshot, const std::optional<Target>& target) {
  std::set<GroupAndKind> kinds;
  const auto is_target = [&](std::string_view kind, std::string_view name) {
    return target && target->name == name && target->IsOfKind(kind);
  };
  const auto add = [&](std::span<const model::Owner> owners) {
    for (const auto& it : owners) {
      if (!is_target(it.kind, it.name)) kinds.emplace(model::ApiGroup(it.api_version), it.kind);
    }
  };
  for (size_t i = 0; i < snapshot.pods.size(); ++i) add(snapshot.pods.Tag(i).owners);
  for (const auto& workload : snapshot.workloads) add(workload.meta.owners);
  for (const auto& object : snapshot.others) {
    if (!is_target(Name(KindOf(object)), MetaOf(object).name)) add(MetaOf(object).owners);
  }
  return kinds;
}

// Whether objects of the row's kind may stall within the scope, though no Pod shows it.
bool MayStallIn(const custom::Row& row, const Scope& scope, const model::Snapshot& snapshot) {
  const auto& info = Info(row.kind);
  if (!scope.target) return info.namespaced || scope.ns.empty();
  if (const auto kind = scope.target->resolved; kind && IsCustom(*kind))
    return row.is_ticket || (Info(*kind).group == info.group && info.namespaced);
  if (scope.target->kind == "Service") return row.is_workload;
  return row.is_ticket && std::ranges::any_of(snapshot.workloads, &model::Workload::paused);
}

// Visits the Pods that are not Ready, and the ReplicaSets that lack some, which may have no Pod at all.
void ForEachTroubled(const model::Snapshot& snapshot, const std::function<void(const model::Meta&)>& visit) {
  snapshot.pods.ForEachUnhealthy([&](const model::Pod& pod) {
    if (!pod.IsReady() && pod.status.phase != "Succeeded") visit(pod.meta);
  });
  for (const auto& set : snapshot.workloads) {
    if (set.kind == model::Kind::kReplicaSet && set.ready < set.wanted) visit(set.meta);
  }
}

std::map<GroupAndKind, Hint> HintsIn(const model::Snapshot& snapshot, const Scope& scope) {
  std::map<GroupAndKind, Hint> hints;  // Of each kind, the first stays.
  for (const auto* row : custom::Rows()) {
    if (MayStallIn(*row, scope, snapshot))
      hints.try_emplace(GroupAndKind(Info(row->kind).group, Name(row->kind)), Hint::kHasRow);
  }
  const auto add = [&](const std::string& api_version, const std::string& kind, Hint hint) {
    const std::string group(model::ApiGroup(api_version));
    hints.try_emplace({group, kind}, custom::RowOf(group, kind) != nullptr ? Hint::kHasRow : hint);
  };
  const model::Owners owners(snapshot.workloads, snapshot.others);
  bool wants_warned = scope.target && !scope.target->IsPodOrWorkload();
  ForEachTroubled(snapshot, [&](const model::Meta& meta) {
    wants_warned = true;
    for (const auto* owner : owners.Above(meta.ns, meta.owners))
      add(owner->api_version, owner->kind, Hint::kOwnsTrouble);
  });
  for (const auto& event : snapshot.events) {
    if (wants_warned && event.type == "Warning" && Contains(model::ApiGroup(event.about.api_version), "."))
      add(event.about.api_version, event.about.kind, Hint::kWarned);
  }
  return hints;
}

}  // namespace

std::optional<watch::Selection> ListFeed::Unlisted(std::string_view group, std::string_view name) const {
  const auto kind = ServedCustomKind(*cluster_, group, name, stop_);
  if (!kind) return std::nullopt;
  const watch::Selection selection{*kind, Info(*kind).namespaced ? scope_.ns : ""};
  return tried_.contains({*kind, selection.ns}) ? std::nullopt : std::optional(selection);
}

void ListFeed::ListOwners() {
  for (bool more = true; std::exchange(more, false);) {
    for (const auto& [group, name] : OwnerKinds(snapshot_, scope_.target)) {
      if (const auto selection = Unlisted(group, name)) more = List(*selection) || more;
    }
  }
}

void ListFeed::ListNamed() {
  const auto& [ns, selector, target] = scope_;
  if (!target->resolved) return;
  const auto kind = *target->resolved;
  const auto query = Query::Named({kind, ns, target->name});
  // The others tell what may have been meant.
  if (Read(query) && query.form == Query::Form::kGet && NamedObjects(snapshot_, scope_).empty())
    List(query.selection, IfForbidden::kGoOn);
  if (IsCustom(kind)) ListOwners();
  if (kind == model::Kind::kService) List({model::Kind::kEndpointSlice, ns});
  if (kind != model::Kind::kPersistentVolumeClaim) return;
  for (const auto other : {model::Kind::kStorageClass, model::Kind::kPersistentVolume})
    List({other}, IfForbidden::kGoOn);
}

// Only a Deployment itself shows what owns or manages it. Returns whether a new one has an owner.
bool ListFeed::FetchOwnedDeployments() {
  constexpr auto kKind = model::Kind::kDeployment;
  std::set<std::pair<std::string, std::string>> unread;  // With the namespace first.
  const model::Owners owners(snapshot_.workloads);
  ForEachTroubled(snapshot_, [&](const model::Meta& meta) {
    const auto [kind, name] = owners.TopOf(meta);
    if (kind == Name(kKind) && !snapshot_.HasAll(kKind, meta.ns) &&
        owners.Find(meta.ns, kind, name) == nullptr && deployments_.emplace(meta.ns, name).second)
      unread.emplace(meta.ns, name);
  });
  for (const auto& [ns, name] : unread) {
    if (unread.size() == 1) {
      Get({kKind, ns, name}, IfForbidden::kGoOn);
    } else if (const auto where = scope_.ns.empty() ? "" : ns; tried_.emplace(kKind, where).second) {
      List({kKind, where}, IfForbidden::kGoOn);
    }
  }
  return std::ranges::any_of(snapshot_.workloads, [&](const model::Workload& it) {
    return it.kind == kKind && it.meta.Controller() != nullptr && unread.contains({it.meta.ns, it.meta.name});
  });
}

bool ListFeed::FetchUnasked() {
  if (FetchOwnedDeployments()) return true;
  std::multimap<Hint, watch::Selection> wanted;
  for (const auto& [kind, hint] : HintsIn(snapshot_, scope_)) {
    if (const auto selection = Unlisted(kind.first, kind.second)) wanted.emplace(hint, *selection);
  }
  const size_t before = snapshot_.others.size();
  for (const auto& [hint, selection] : wanted) {
    // The others only add to a diagnosis, and stop at the limit, unless the kinds with a row have passed it.
    if (hint == Hint::kHasRow || spare_requests_ != 0) List(selection);
  }
  return snapshot_.others.size() > before;
}

}  // namespace podstall::inspector
