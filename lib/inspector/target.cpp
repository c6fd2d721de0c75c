#include "inspector/target.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "base/error.h"
#include "base/near_miss.h"
#include "base/text.h"
#include "custom/row.h"

namespace podstall::inspector {
namespace {

using model::Kind;
using Objects = std::vector<model::Object>;
// Gives the objects of a kind that have the target's name.
using FindObjects = std::function<Objects(Kind)>;

Kind QuotaKind() { return model::CustomKind("", "ResourceQuota", "resourcequotas", true); }
Kind ControllerKind() {
  return model::CustomKind("", "ReplicationController", "replicationcontrollers", true);
}

// Those of Kubernetes' own kinds that have Pods or can hold them up, and need no discovery.
std::vector<Kind> OwnKindsFor(const KindWord& word) {
  std::vector<Kind> kinds;
  for (const auto& info : model::kKinds) {
    const bool bears = !OneOf(info.name, {"Event", "Namespace", "LimitRange", "EndpointSlice", "NodeClaim",
                                          "ControllerRevision", "OtherPolicy"});
    if (bears && word.Names(info)) kinds.push_back(info.kind);
  }
  if (word.Names(Info(QuotaKind())) || word.Is("quota", "")) kinds.push_back(QuotaKind());
  if (word.Names(Info(ControllerKind())) || word.Is("rc", "")) kinds.push_back(ControllerKind());
  return kinds;
}

Target TargetOf(Kind kind, const std::string& name, const Objects& objects) {
  auto target = Target::Of({.kind = kind, .name = name});
  for (const auto& object : objects) {
    const auto* service = std::get_if<model::Service>(&object);
    if (service != nullptr && !service->selector.empty())
      target.backends[service->meta.ns] = service->selector;
  }
  return target;
}

// Empty if none of the kinds has the object.
std::optional<Target> AmongKinds(const auto& kinds, const Target& typed, const FindObjects& find) {
  std::optional<Target> target;
  std::vector<std::string> choices;
  for (const Kind kind : kinds) {
    const auto objects = find(kind);
    if (objects.empty()) continue;
    target = TargetOf(kind, typed.name, objects);
    choices.push_back(Target{fmt::format("{}.{}", Name(kind), Info(kind).group), typed.name}.Text());
  }
  if (choices.size() <= 1) return target;
  throw Error(fmt::format("{} is ambiguous; name {}", typed.Text(), Join(choices, " or ")));
}

[[noreturn]] void RefuseKind(const Target& typed, const kube::Discovery& discovery) {
  std::set<std::string> names;
  for (const auto& info : model::kKinds) names.insert(absl::AsciiStrToLower(std::string(info.name)));
  for (const auto& served : discovery.kinds) names.insert(absl::AsciiStrToLower(served.kind));
  const auto word = absl::AsciiStrToLower(typed.kind);
  const auto near = NearMiss(word, std::vector(names.begin(), names.end()));
  throw Error(fmt::format("the cluster has no kind \"{}\" that has Pods or holds them up; {}",
                          Printable(typed.kind, 253),
                          near && near != word ? "did you mean " + Target{*near, typed.name}.Text() + "?"
                                               : "`kubectl api-resources` lists its kinds"));
}

Objects ObjectsIn(const model::Snapshot& snapshot, Kind kind, const std::string& ns,
                  const std::string& name) {
  Objects objects;
  const auto offer = [&](Kind its_kind, const model::Meta& meta, const auto& object) {
    if (its_kind == kind && meta.name == name && (ns.empty() || meta.ns.empty() || meta.ns == ns))
      objects.emplace_back(object);
  };
  for (const auto& node : snapshot.nodes) offer(Kind::kNode, node.meta, node);
  for (const auto& workload : snapshot.workloads) offer(workload.kind, workload.meta, workload);
  for (const auto& object : snapshot.others) offer(KindOf(object), MetaOf(object), object);
  return objects;
}

}  // namespace

std::optional<Kind> ServedCustomKind(Cluster& cluster, std::string_view group, std::string_view kind,
                                     const std::stop_token& stop) {
  if (group.empty()) return kind == "ReplicationController" ? std::optional(ControllerKind()) : std::nullopt;
  const auto own = model::ParseKind(kind);
  if (own && Info(*own).group == group && !IsOptional(*own)) return std::nullopt;
  const auto discovery = cluster.Served(stop);
  const auto* served = discovery->Find(group, kind);
  if (served == nullptr) return std::nullopt;
  const auto* row = custom::RowOf(group, kind);
  return row != nullptr ? row->kind : model::CustomKind(group, kind, served->plural, served->namespaced);
}

Target Resolve(const Scope& scope, Cluster& cluster) {
  const auto& typed = scope.target.value();
  const KindWord word(typed.kind);
  const auto find = [&](Kind kind) {
    Objects objects;
    const auto keep = [&](std::optional<model::Object> object) {
      if (object) objects.push_back(*std::move(object));
    };
    std::ignore = cluster.Read(Query::Named({kind, scope.ns, typed.name}), keep, {});
    return objects;
  };
  const auto own = OwnKindsFor(word);
  if (auto target = AmongKinds(own, typed, find)) return *target;

  const auto discovery = cluster.Served();
  std::vector<Kind> kinds;
  for (const auto& served : discovery->kinds) {
    const auto is_it = [&](std::string_view name) { return word.Is(name, served.group); };
    if (!is_it(served.kind) && !is_it(served.plural) && std::ranges::none_of(served.short_names, is_it))
      continue;
    if (const auto kind = ServedCustomKind(cluster, served.group, served.kind, {})) kinds.push_back(*kind);
  }
  if (auto target = AmongKinds(kinds, typed, find)) return *target;
  if (!own.empty() || !kinds.empty()) return TargetOf((own.empty() ? kinds : own).front(), typed.name, {});
  if (!discovery->failure) RefuseKind(typed, *discovery);
  return typed;
}

Target Resolve(const Scope& scope, const files::Saved& saved) {
  const auto& typed = scope.target.value();
  const KindWord word(typed.kind);
  const auto find = [&](Kind kind) { return ObjectsIn(saved.snapshot, kind, scope.ns, typed.name); };
  const auto own = OwnKindsFor(word);
  if (auto target = AmongKinds(own, typed, find)) return *target;

  std::set<Kind> kinds;
  for (const auto& object : saved.snapshot.others) kinds.insert(KindOf(object));
  auto names = saved.kind_names;
  for (const auto* row : custom::Rows()) {
    kinds.insert(row->kind);
    for (const auto& name : row->short_names) names.emplace(name, row->kind);
  }
  std::erase_if(kinds, [&](Kind kind) { return !IsCustom(kind) || !word.Names(Info(kind)); });
  for (const auto& [name, kind] : names) {
    if (word.Is(name, Info(kind).group)) kinds.insert(kind);
  }
  if (auto target = AmongKinds(kinds, typed, find)) return *target;
  if (!own.empty()) return TargetOf(own.front(), typed.name, {});
  // Another group may have a kind of this name, of which only references were saved.
  return kinds.empty() ? typed : Target{TargetOf(*kinds.begin(), typed.name, {}).kind, typed.name};
}

Objects NamedObjects(const model::Snapshot& snapshot, const Scope& scope) {
  if (!scope.target || !scope.target->resolved || scope.target->IsPodOrWorkload()) return {};
  return ObjectsIn(snapshot, *scope.target->resolved, scope.ns, scope.target->name);
}

}  // namespace podstall::inspector
