#include "state/inventory.h"

#include <utility>

namespace podstall::state {
namespace {

std::string PathOf(const model::Meta& meta) { return meta.ns + '/' + meta.name; }

}  // namespace

Removal Inventory::Missed(const std::string& path, Key key) const {
  const size_t slash = path.find('/');
  return {kind_, key, {.name = path.substr(slash + 1), .ns = path.substr(0, slash)}, /*missed=*/true};
}

void Inventory::Add(const model::Meta& meta, Sink& sink) {
  if (kind_ == model::Kind::kEvent) return;
  const Key key = UidKey(Name(kind_), meta.ns, meta.uid);
  if (kind_ == model::Kind::kPod) {
    unlisted_.pods.erase(key);
    known_.pods.insert(key);
    return;
  }
  const auto path = PathOf(meta);
  const auto unlisted = unlisted_.others.extract(path);
  Key& known = known_.others.try_emplace(path, unlisted ? unlisted.mapped() : key).first->second;
  if (known != key) sink.Remove(Missed(path, std::exchange(known, key)));
}

void Inventory::Remove(const model::Meta& meta, Sink& sink) {
  const auto removal = Removal::Of(kind_, meta);
  for (auto* objects : {&known_, &unlisted_}) {
    objects->pods.erase(removal.key);
    objects->others.erase(PathOf(meta));
  }
  sink.Remove(removal);
}

void Inventory::BeginList() {
  unlisted_.pods.merge(known_.pods);
  unlisted_.others.merge(known_.others);
}

void Inventory::EndList(Sink& sink) {
  const auto gone = std::exchange(unlisted_, {});
  for (const Key key : gone.pods) sink.Remove({.kind = kind_, .key = key, .missed = true});
  for (const auto& [path, key] : gone.others) sink.Remove(Missed(path, key));
}

}  // namespace podstall::state
