#include "watch/cache.h"

namespace podstall::watch {

Cache::Cache(kube::Client& client)
    : watches_(client, [this](const WatchEvent& event) {
        const std::scoped_lock lock(mutex_);
        watches_.Apply(event, *this, Now());
      }) {}

void Cache::Add(Selection selection) {
  const std::scoped_lock lock(mutex_);
  watches_.Add(std::move(selection));
}

void Cache::Put(const std::shared_ptr<const model::Object>& object, bool /*live*/, WallTime /*now*/) {
  objects_[{KindOf(*object), MetaOf(*object).ns, MetaOf(*object).name}] = object;
}

void Cache::Remove(const state::Removal& removal) {
  objects_.erase({removal.kind, removal.meta.ns, removal.meta.name});
}

bool Cache::IsCurrent(model::Kind kind, const std::string& ns) const {
  return std::ranges::any_of(watches_.statuses(), [&](const WatchStatus& status) {
    const auto& selection = status.selection;
    return selection.kind == kind && (selection.ns.empty() || selection.ns == ns) &&
           status.sync == state::SyncStatus::kSynced;
  });
}

bool Cache::IsCurrent() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(watches_.statuses(),
                             [](const auto& status) { return status.sync == state::SyncStatus::kSynced; });
}

std::optional<std::vector<std::shared_ptr<const model::Object>>> Cache::List(model::Kind kind,
                                                                             const std::string& ns) const {
  const std::scoped_lock lock(mutex_);
  if (!IsCurrent(kind, ns)) return std::nullopt;
  std::vector<std::shared_ptr<const model::Object>> objects;
  const auto end = objects_.lower_bound({kind, ns + '\0', ""});
  for (auto entry = objects_.lower_bound({kind, ns, ""}); entry != end; ++entry)
    objects.push_back(entry->second);
  return objects;
}

}  // namespace podstall::watch
