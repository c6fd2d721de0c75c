#include "files/uids.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace podstall::files {
namespace {

using model::Kind;

// Events are stamped by another clock than the object that they are about.
constexpr Duration kEventSkew = 5s;

// Makes a UID of an object's name. References do not say whether it has a namespace.
class UidOfName {
 public:
  explicit UidOfName(const model::Snapshot& snapshot) {
    for (const auto& info : model::kKinds) {
      if (!info.namespaced) cluster_kinds_.insert(info.name);
    }
    for (const auto& object : snapshot.others) {
      if (MetaOf(object).ns.empty()) cluster_kinds_.insert(Name(model::KindOf(object)));
    }
  }

  std::string operator()(std::string_view kind, std::string_view ns, std::string_view name) const {
    std::string uid;
    return uid.append(Place(kind, ns)).append("/").append(kind).append("/").append(name);
  }
  // Stands for that.
  [[nodiscard]] size_t Hash(std::string_view kind, std::string_view ns, std::string_view name) const {
    return absl::HashOf(Place(kind, ns), kind, name);
  }

 private:
  [[nodiscard]] std::string_view Place(std::string_view kind, std::string_view ns) const {
    return cluster_kinds_.contains(kind) ? "" : ns;
  }

  absl::flat_hash_set<std::string_view> cluster_kinds_;
};

// Leaves out the Pods.
void ForEachMeta(model::Snapshot& snapshot, const auto& visit) {
  for (auto& event : snapshot.events) visit(Kind::kEvent, event.meta);
  for (auto& node : snapshot.nodes) visit(Kind::kNode, node.meta);
  for (auto& ns : snapshot.namespaces) visit(Kind::kNamespace, ns.meta);
  for (auto& workload : snapshot.workloads) visit(workload.kind, workload.meta);
  for (auto& object : snapshot.others) visit(model::KindOf(object), MetaOf(object));
}

// Those that several objects have, and "" if one lacks its own.
std::unordered_set<std::string> BlankUids(model::Snapshot& snapshot, const UidOfName& uid_of) {
  std::unordered_set<std::string> blank;
  absl::flat_hash_map<std::string_view, size_t> holders;
  holders.reserve(snapshot.pods.size() + snapshot.events.size() + snapshot.workloads.size() +
                  snapshot.others.size());
  const model::Owner* last_owners = nullptr;  // Packed siblings share theirs.
  const auto claim = [&](std::string_view uid, size_t holder) {
    const auto [known, is_new] = holders.try_emplace(uid, holder);
    if (uid.empty() || (!is_new && known->second != holder)) blank.emplace(uid);
  };
  const auto add = [&](Kind kind, const auto& object) {
    claim(object.uid, uid_of.Hash(Name(kind), object.ns, object.name));
    if (std::exchange(last_owners, object.owners.data()) == object.owners.data()) return;
    // A reference shows it where the file holds one object alone.
    for (const auto& owner : object.owners) claim(owner.uid, uid_of.Hash(owner.kind, object.ns, owner.name));
  };
  ForEachMeta(snapshot, add);
  for (size_t i = 0; i < snapshot.pods.size(); ++i) add(Kind::kPod, snapshot.pods.Tag(i));
  for (const auto& event : snapshot.events) {
    const auto& about = event.about;
    // A cluster's own Events about other kinds often have none, and are matched by name.
    if (about.uid.empty() && about.kind != "Pod" && !model::ParseWorkloadKind(about.kind)) continue;
    claim(about.uid, uid_of.Hash(about.kind, event.Namespace(), about.name));
  }
  return blank;
}

}  // namespace

void ReplaceBlankedUids(model::Snapshot& snapshot) {
  const UidOfName uid_of(snapshot);
  const auto blank = BlankUids(snapshot, uid_of);
  if (blank.empty()) return;
  const auto for_each = [&](const auto& visit) {
    for (size_t i = 0; i < snapshot.pods.size(); ++i) visit(Kind::kPod, snapshot.pods[i].meta);
    ForEachMeta(snapshot, visit);
  };

  std::unordered_map<std::string, const model::Meta*> by_name;
  for_each([&](Kind kind, model::Meta& meta) {
    const auto made = uid_of(Name(kind), meta.ns, meta.name);
    if (blank.contains(meta.uid)) meta.uid = made;
    by_name[made] = &meta;
  });
  // Points `uid` at the object of that name if either end was blanked. Gives that object, if it is here.
  const auto refer = [&](std::string& uid, const std::string& made) -> const model::Meta* {
    const auto found = by_name.find(made);
    const auto* meta = found == by_name.end() ? nullptr : found->second;
    if (!blank.contains(uid) && (meta == nullptr || meta->uid != made)) return nullptr;
    uid = meta == nullptr ? made : meta->uid;
    return meta;
  };
  for_each([&](Kind /*kind*/, model::Meta& meta) {
    for (auto& owner : meta.owners) refer(owner.uid, uid_of(owner.kind, meta.ns, owner.name));
  });
  for (auto& event : snapshot.events) {
    auto& about = event.about;
    const auto* meta = refer(about.uid, uid_of(about.kind, event.Namespace(), about.name));
    if (meta == nullptr) continue;
    if (const auto original = model::Get(meta->annotations, model::kMirrorAnnotation); !original.empty()) {
      about.uid = original;
    } else if (event.First() != WallTime{} && event.First() + kEventSkew < meta->created) {
      about.uid += "/earlier";  // It is about an earlier object of this name.
    }
  }
}

}  // namespace podstall::files
