#include "rollout/touches.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "snapshot/lister.h"

namespace podstall::rollout {
namespace {

using nlohmann::json;

// A watch that has had to list again never shows an object that came and went meanwhile.
constexpr Duration kListAgain = 10s;

bool IsAutoscalersEntry(const json& entry) {
  const auto manager = entry.find("manager");
  return entry.contains("subresource") && entry["subresource"] == "scale" &&
         entry.contains(json::json_pointer("/fieldsV1/f:spec/f:replicas")) && manager != entry.end() &&
         manager->is_string() && !manager->get<std::string>().starts_with("kubectl") && *manager != "oc";
}

}  // namespace

Touches::Touches(kube::Client& client, model::Selector selector, View before)
    : client_(client), selector_(std::move(selector)), before_(std::move(before)) {
  for (const auto& entry : before_.entries()) {
    if (IsDeployed(*entry.object)) known_[MetaOf(*entry.object).uid] = SpecOf(*entry.object);
  }
}

Touches::Spec Touches::SpecOf(const model::Object& object) {
  const auto* workload = std::get_if<model::Workload>(&object);
  return {MetaOf(object).generation, workload == nullptr ? 0 : workload->wanted};
}

bool Touches::IsAutoscaled(const model::ObjectRef& workload, const std::stop_token& stop) const {
  const auto path = watch::Selection{workload.kind, workload.ns}.Resource().Path(workload.name);
  const auto object =
      json::parse(client_.Send({.path = path}, stop).body, nullptr, /*allow_exceptions=*/false);
  const json::json_pointer fields("/metadata/managedFields");
  return object.contains(fields) &&
         std::any_of(object[fields].begin(), object[fields].end(), IsAutoscalersEntry);
}

std::vector<model::ObjectRef> Touches::Take(const View& view, const std::stop_token& stop) {
  std::vector<model::ObjectRef> touched;
  for (const auto& entry : view.entries()) {
    const auto& object = *entry.object;
    if (!IsDeployed(object)) continue;
    const auto now = SpecOf(object);
    const auto [place, is_new] = known_.try_emplace(MetaOf(object).uid, now);
    const auto was = std::exchange(place->second, now);
    // A request to delete also raises the generation.
    const bool changed = now.generation > was.generation && !entry.deleted && !MetaOf(object).deleted;
    if ((!is_new && !changed) || !Matches(selector_, object)) continue;
    const bool only_scaled = now.generation == was.generation + 1 && now.replicas != was.replicas;
    if (!only_scaled || !IsAutoscaled(RefOf(object), stop)) touched.push_back(RefOf(object));
  }
  return touched;
}

bool Touches::HasCaughtUp(const View& view, const std::stop_token& stop) {
  const auto now = std::chrono::steady_clock::now();
  if (!listed_at_ || now - *listed_at_ > kListAgain) {
    snapshot::Lister lister(client_, stop);
    try {
      for (const auto& status : view.statuses()) {
        if (RollsOut(status.selection.kind) && status.sync == state::SyncStatus::kCurrent)
          lister.List(status.selection);
      }
    } catch (const snapshot::RequestError&) {
      return false;
    }
    seen_before_list_ = known_;
    listed_.clear();
    for (const auto& object : TakeRollingObjects(std::move(lister.snapshot()))) {
      if (IsDeployed(object)) listed_[MetaOf(object).uid] = SpecOf(object);
    }
    listed_at_ = std::chrono::steady_clock::now();
  }
  const auto is_gone_unseen = [&](const watch::Cache::Entry& entry) {
    return !entry.deleted && IsDeployed(*entry.object) &&
           seen_before_list_.contains(MetaOf(*entry.object).uid) &&
           !listed_.contains(MetaOf(*entry.object).uid);
  };
  return std::ranges::none_of(view.entries(), is_gone_unseen) &&
         std::ranges::all_of(listed_, [&](const auto& listed) {
           const auto* entry = view.Find(listed.first);
           return entry != nullptr &&
                  (entry->deleted || MetaOf(*entry->object).generation >= listed.second.generation);
         });
}

model::Snapshot Touches::Before(const model::ObjectRef& workload) const {
  const auto* entry = before_.FindLive(workload);
  return entry == nullptr ? model::Snapshot{} : before_.About(MetaOf(*entry->object).uid);
}

}  // namespace podstall::rollout
