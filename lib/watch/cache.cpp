#include "watch/cache.h"

namespace podstall::watch {

Cache::Cache(kube::Client& client, std::string kept_uid)
    : kept_uid_(std::move(kept_uid)), watches_(client, [this](const WatchEvent& event) {
        const std::scoped_lock lock(mutex_);
        watches_.Apply(event, *this, Now());
      }) {}

void Cache::Add(Selection selection) {
  const std::scoped_lock lock(mutex_);
  watches_.Add(std::move(selection));
}

void Cache::Put(const std::shared_ptr<const model::Object>& object, bool /*live*/, WallTime /*now*/) {
  objects_[{KindOf(*object), MetaOf(*object).ns, MetaOf(*object).uid}] = {object, list_number_};
}

void Cache::Remove(model::Kind kind, const model::Meta& meta) {
  kept_is_deleted_ |= meta.uid == kept_uid_;
  if (meta.uid != kept_uid_) objects_.erase({kind, meta.ns, meta.uid});
}

void Cache::EndList(model::Kind kind, const std::string& ns, uint32_t list_number) {
  std::erase_if(objects_, [&](const auto& entry) {
    const auto& [its_kind, its_ns, uid] = entry.first;
    const bool gone =
        its_kind == kind && (ns.empty() || its_ns == ns) && entry.second.list_number < list_number;
    kept_is_deleted_ |= gone && uid == kept_uid_;
    return gone && uid != kept_uid_;
  });
}

bool Cache::IsCurrent(model::Kind kind, const std::string& ns) const {
  return std::ranges::any_of(watches_.statuses(), [&](const WatchStatus& status) {
    const auto& selection = status.selection;
    return selection.kind == kind && (selection.ns.empty() || selection.ns == ns) &&
           status.sync == state::SyncStatus::kCurrent;
  });
}

bool Cache::IsCurrent() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(watches_.statuses(),
                             [](const auto& status) { return status.sync == state::SyncStatus::kCurrent; });
}

std::optional<std::vector<std::shared_ptr<const model::Object>>> Cache::List(model::Kind kind,
                                                                             const std::string& ns) const {
  const std::scoped_lock lock(mutex_);
  if (!IsCurrent(kind, ns)) return std::nullopt;
  std::vector<std::shared_ptr<const model::Object>> objects;
  const auto end = objects_.lower_bound({kind, ns + '\0', ""});
  for (auto entry = objects_.lower_bound({kind, ns, ""}); entry != end; ++entry)
    objects.push_back(entry->second.object);
  return objects;
}

Cache::Contents Cache::Copy() const {
  const std::scoped_lock lock(mutex_);
  Contents contents{.statuses = watches_.statuses(), .kept_is_deleted = kept_is_deleted_};
  for (const auto& [key, entry] : objects_) {
    if (IsCurrent(std::get<0>(key), std::get<1>(key))) contents.snapshot.Add(*entry.object);
  }
  for (const auto& status : contents.statuses) {
    const auto& selection = status.selection;
    if (selection.IsComplete() && status.sync == state::SyncStatus::kCurrent)
      contents.snapshot.complete.emplace(selection.kind, selection.ns);
  }
  return contents;
}

}  // namespace podstall::watch
