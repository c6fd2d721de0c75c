#include "inspector/details.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "inspector/list_feed.h"
#include "kube/sleep.h"
#include "model/workload_kinds.h"
#include "revisions/listed.h"

namespace podstall::inspector {
namespace {

using model::Kind;

// Each costs up to four requests. The items come worst first.
constexpr size_t kMostWorkloadsAsked = 40;
// The diagnosis is at hand, and should not wait long for what only adds to it.
constexpr Duration kRevisionsTimeout = 10s;
constexpr Duration kLongestAsking = 20s;

// The items that are in trouble, for each workload that has revisions.
std::vector<std::vector<Item*>> TroubledWorkloads(std::span<Item> items) {
  std::vector<std::vector<Item*>> workloads;
  absl::flat_hash_map<state::Key, size_t> places;
  for (auto& item : items) {
    const auto& report = item.report;
    const bool failing = report.stalled || !report.finding.tentative || report.chain.root() != nullptr;
    if (!item.diagnosed || !failing || !revisions::KindWithRevisions(report.workload.kind)) continue;
    const auto key = state::KeyOf(report.ns, report.workload.kind, report.workload.name);
    const auto [place, is_new] = places.try_emplace(key, workloads.size());
    if (is_new) workloads.emplace_back();
    workloads[place->second].push_back(&item);
  }
  return workloads;
}

void Blame(const std::vector<Item*>& items, const model::SnapshotIndex& revisions,
           const model::SnapshotIndex& pods, WallTime now, revisions::Values values,
           const RevisionSource& source) {
  const auto& first = items.front()->report;
  const revisions::ListedRevisions history(first.ns, first.workload, revisions, pods, now);
  for (auto* item : items) {
    const auto& report = item->report;
    const auto pod = source.find_pod ? source.find_pod(*item) : item->pod;
    if (pod == nullptr && report.stage != diagnosis::Stage::kNotCreated) continue;
    auto clues = item->log ? Join(item->log->lines.For(Audience::kRules), " ") : "";
    for (const auto& link : report.chain.links)
      clues.append(" ").append(link->name).append(" ").append(link->message);
    item->rollout = history.Blame(
        {report.finding, pod.get(), report.owner_uid, report.since, report.chain.root() != nullptr, clues},
        values);
  }
}

// The one workload that has been read. Empty if it is gone.
std::optional<model::Workload> OnlyWorkload(const model::Snapshot& snapshot) {
  if (!snapshot.workloads.empty()) return snapshot.workloads.front();
  const auto* resource =
      snapshot.others.empty() ? nullptr : std::get_if<model::CustomResource>(snapshot.others.data());
  return resource != nullptr && resource->workload ? std::optional(*resource->workload) : std::nullopt;
}

// A workload's revisions. With `pods`, also its Pods and the Events of its namespace. Throws Error.
void ListRevisions(ListFeed& feed, const model::ObjectRef& object, const model::Workload& workload,
                   bool pods) {
  // A custom kind may take its template from another object.
  if (workload.meta.generation == 1 && !IsCustom(object.kind)) return;

  if (const auto release = ManagerOf(workload.meta);
      release && release->tool == model::Manager::Tool::kHelm) {
    feed.Read({{Kind::kSecret, release->ns, "owner=helm,name=" + release->name, "type=helm.sh/release.v1"},
               Query::Form::kMetadata});
  }
  const auto its_pods = PartsOf(workload).front();
  feed.Read({{TraitsOf(workload.kind).revisions_in.value(), object.ns, its_pods.label_selector},
             Query::Form::kJson},
            ListFeed::IfForbidden::kThrow);
  if (!pods) return;
  feed.List(its_pods, ListFeed::IfForbidden::kThrow);
  feed.List({Kind::kEvent, object.ns});
}

}  // namespace

std::vector<std::string> AddChanges(std::span<Item> items, const RevisionSource& source, WallTime now,
                                    revisions::Values values) {
  const auto workloads = TroubledWorkloads(items);
  const auto give_up = std::chrono::steady_clock::now() + kLongestAsking;
  std::vector<std::string> notes;
  for (size_t i = 0; i < workloads.size(); ++i) {
    if (source.cluster == nullptr) {
      Blame(workloads[i], *source.snapshot, *source.snapshot, now, values, source);
      continue;
    }
    if (i == kMostWorkloadsAsked || std::chrono::steady_clock::now() >= give_up) {
      notes.push_back(fmt::format(
          "Rollouts were looked at only for the first {} of {}. Name another to see what changed in it.", i,
          Counted(workloads.size(), "workload")));
      break;
    }
    const auto& report = workloads[i].front()->report;
    const kube::Deadline deadline(kRevisionsTimeout);
    ListFeed feed(*source.cluster, {report.ns}, deadline.token());
    try {
      const model::ObjectRef object{revisions::KindWithRevisions(report.workload.kind).value(), report.ns,
                                    report.workload.name};
      feed.Get(object, ListFeed::IfForbidden::kThrow);
      const auto workload = OnlyWorkload(feed.snapshot());
      if (!workload) continue;
      feed.ListOwners();
      const auto manager = ManagerOf(workload->meta, model::Owners({}, feed.snapshot().others));
      for (auto* item : workloads[i]) item->manager = manager;
      ListRevisions(feed, object, *workload, source.snapshot == nullptr);
      const model::SnapshotIndex listed(feed.snapshot());
      Blame(workloads[i], listed, source.snapshot != nullptr ? *source.snapshot : listed, now, values,
            source);
    } catch (const Error& error) {
      if (notes.empty())
        notes.push_back(fmt::format("Could not see whether a rollout changed something: {}", error.what()));
    }
  }
  return notes;
}

}  // namespace podstall::inspector
