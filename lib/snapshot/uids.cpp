#include "snapshot/uids.h"

#include <fmt/core.h>

#include <string>
#include <unordered_map>
#include <unordered_set>

namespace podstall::snapshot {
namespace {

using model::Kind;

// Events are stamped by another clock than the object that they are about.
constexpr Duration kEventSkew = 5s;

std::string UidOfName(std::string_view kind, std::string_view ns, std::string_view name) {
  const auto known = model::ParseKind(kind);
  return fmt::format("{}/{}/{}", known && !Info(*known).namespaced ? "" : ns, kind, name);
}

void ForEachMeta(model::Snapshot& snapshot, const auto& visit) {
  for (auto& pod : snapshot.pods) visit(Kind::kPod, pod.meta);
  for (auto& event : snapshot.events) visit(Kind::kEvent, event.meta);
  for (auto& node : snapshot.nodes) visit(Kind::kNode, node.meta);
  for (auto& ns : snapshot.namespaces) visit(Kind::kNamespace, ns.meta);
  for (auto& workload : snapshot.workloads) visit(workload.kind, workload.meta);
  for (auto& object : snapshot.others) visit(model::KindOf(object), MetaOf(object));
}

std::unordered_set<std::string> SharedUids(model::Snapshot& snapshot) {
  std::unordered_set<std::string> shared;
  std::unordered_map<std::string_view, std::string> holders;
  const auto claim = [&](const std::string& uid, const std::string& holder) {
    if (!uid.empty() && holders.try_emplace(uid, holder).first->second != holder) shared.insert(uid);
  };
  ForEachMeta(snapshot, [&](Kind kind, const model::Meta& meta) {
    claim(meta.uid, UidOfName(Name(kind), meta.ns, meta.name));
  });
  // A reference shows it where the file holds one object alone.
  ForEachMeta(snapshot, [&](Kind /*kind*/, const model::Meta& meta) {
    for (const auto& owner : meta.owners) claim(owner.uid, UidOfName(owner.kind, meta.ns, owner.name));
  });
  for (const auto& event : snapshot.events)
    claim(event.about.uid, UidOfName(event.about.kind, event.Namespace(), event.about.name));
  return shared;
}

}  // namespace

void ReplaceBlankedUids(model::Snapshot& snapshot) {
  const auto shared = SharedUids(snapshot);
  if (shared.empty()) return;

  std::unordered_map<std::string, const model::Meta*> by_name;
  ForEachMeta(snapshot, [&](Kind kind, model::Meta& meta) {
    const auto made = UidOfName(Name(kind), meta.ns, meta.name);
    if (shared.contains(meta.uid)) meta.uid = made;
    by_name[made] = &meta;
  });
  // Points `uid` at the object of that name if either end was blanked. Gives that object, if it is here.
  const auto refer = [&](std::string& uid, const std::string& made) -> const model::Meta* {
    const auto found = by_name.find(made);
    const auto* meta = found == by_name.end() ? nullptr : found->second;
    if (!shared.contains(uid) && (meta == nullptr || meta->uid != made)) return nullptr;
    uid = meta == nullptr ? made : meta->uid;
    return meta;
  };
  ForEachMeta(snapshot, [&](Kind /*kind*/, model::Meta& meta) {
    for (auto& owner : meta.owners) refer(owner.uid, UidOfName(owner.kind, meta.ns, owner.name));
  });
  for (auto& event : snapshot.events) {
    auto& about = event.about;
    const auto* meta = refer(about.uid, UidOfName(about.kind, event.Namespace(), about.name));
    if (meta == nullptr) continue;
    if (const auto original = model::Get(meta->annotations, model::kMirrorAnnotation); !original.empty()) {
      about.uid = original;
    } else if (event.First() != WallTime{} && event.First() + kEventSkew < meta->created) {
      about.uid += "/earlier";  // It is about an earlier object of this name.
    }
  }
}

}  // namespace podstall::snapshot
