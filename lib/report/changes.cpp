#include "report/changes.h"

#include <fmt/core.h>

#include <map>

#include "base/mask.h"
#include "base/text.h"
#include "model/workload_kinds.h"
#include "revisions/listed.h"
#include "snapshot/revisions.h"

namespace podstall::report {
namespace {

// Each costs up to four requests. The items come worst first.
constexpr size_t kMostWorkloadsAsked = 40;
constexpr Duration kLongestAsking = 20s;
constexpr size_t kMostChangesShown = 10;

// The items that are in trouble, for each workload that has revisions.
std::vector<std::vector<Item*>> TroubledWorkloads(std::span<Item> items) {
  std::vector<std::vector<Item*>> workloads;
  std::map<std::string, size_t> places;
  for (auto& item : items) {
    const auto& report = item.report;
    const bool failing = report.stalled || !report.finding.tentative || report.chain.root() != nullptr;
    if (!item.diagnosed || !failing || !model::TraitsOf(report.workload.kind).revisions_in) continue;
    const auto key = fmt::format("{}/{}/{}", report.ns, report.workload.kind, report.workload.name);
    const auto [place, is_new] = places.try_emplace(key, workloads.size());
    if (is_new) workloads.emplace_back();
    workloads[place->second].push_back(&item);
  }
  return workloads;
}

void Blame(const std::vector<Item*>& items, const model::Snapshot& revisions, const model::Snapshot& pods,
           WallTime now, revisions::Values values, const PodFinder& find_pod = {}) {
  const auto& first = items.front()->report;
  const revisions::ListedRevisions history(first.ns, first.workload, revisions, pods, now);
  for (auto* item : items) {
    const auto& report = item->report;
    const auto found = find_pod ? find_pod(*item) : std::nullopt;
    const auto* pod = found ? &*found : item->pod;
    if (pod == nullptr && report.stage != diagnosis::Stage::kNotCreated) continue;
    auto clues = item->log ? Join(item->log->lines, " ") : "";
    for (const auto& link : report.chain.links) clues += fmt::format(" {} {}", link.name, link.message);
    item->rollout = history.Blame(
        {report.finding, pod, report.owner_uid, report.since, report.chain.root() != nullptr, clues}, values);
  }
}

std::string ChangeText(const revisions::Change& change) {
  const auto& [field, from, to] = change;
  if (OneOf(from, {"", kMask}) && OneOf(to, {"", kMask}) && from.size() + to.size() > 0)
    return from.empty() ? "added" : to.empty() ? "removed" : "changed";
  const auto shown = [](const std::string& value) { return value.empty() ? "(none)" : value; };
  return from == to ? fmt::format("{} (only what is masked or cut off differs)", shown(to))
                    : fmt::format("{} -> {}", shown(from), shown(to));
}

std::string ChangesTitle(const revisions::Rollout& rollout) {
  const auto* standing = rollout.health == revisions::Health::kServing  ? "still serves"
                         : rollout.health == revisions::Health::kWorked ? "worked"
                                                                        : "shows no sign of having failed";
  return fmt::format("Changed in revision {}, from revision {}, which {}", rollout.to, rollout.from,
                     standing);
}

}  // namespace

std::vector<std::string> AddChanges(std::span<Item> items, const model::Snapshot& seen, bool whole,
                                    kube::Client& client, WallTime now, revisions::Values values,
                                    const PodFinder& find_pod) {
  const auto workloads = TroubledWorkloads(items);
  const auto give_up = std::chrono::steady_clock::now() + kLongestAsking;
  std::vector<std::string> notes;
  size_t asked = 0;
  for (;
       asked < std::min(workloads.size(), kMostWorkloadsAsked) && std::chrono::steady_clock::now() < give_up;
       ++asked) {
    const auto& report = workloads[asked].front()->report;
    auto fetched = snapshot::FetchRevisions(
        client, {model::ParseKind(report.workload.kind).value(), report.ns, report.workload.name}, !whole);
    if (notes.empty()) notes = std::move(fetched.notes);
    Blame(workloads[asked], fetched.snapshot, whole ? seen : fetched.snapshot, now, values, find_pod);
  }
  if (asked < workloads.size()) {
    notes.push_back(fmt::format(
        "Rollouts were looked at only for the first {} of {}. Name another to see what changed in it.", asked,
        Counted(workloads.size(), "workload")));
  }
  return notes;
}

void AddChanges(std::span<Item> items, const model::Snapshot& saved, WallTime now, revisions::Values values) {
  for (const auto& workload : TroubledWorkloads(items)) Blame(workload, saved, saved, now, values);
}

std::string ChangesSection(const Item& item, const Terminal& terminal) {
  if (!item.rollout) return "";
  const auto& changes = item.rollout->changes;
  auto out = "\n" + terminal.Paint(ChangesTitle(*item.rollout), Style::kBold) + "\n";
  if (changes.empty()) {
    return out +
           Paragraph(
               "Nothing: the rollout was a restart. Look at what the Pods read as they start, such as a "
               "ConfigMap, a Secret or an image whose tag has moved.",
               terminal, 2);
  }
  bool masked = false;
  for (size_t i = 0; i < std::min(changes.size(), kMostChangesShown); ++i) {
    const auto& [field, from, to] = changes[i];
    masked = masked || Contains(from, kMask) || Contains(to, kMask);
    out += fmt::format("  {}: {}\n", terminal.Paint(field, i == 0 ? Style::kYellow : Style::kPlain),
                       ChangeText(changes[i]));
  }
  if (changes.size() > kMostChangesShown)
    out += fmt::format("  and {} more, which -o json lists\n", changes.size() - kMostChangesShown);
  if (masked && item.rollout->values != revisions::Values::kAll)
    out += Paragraph("--show-values shows the values that are left out.", terminal, 2, Style::kFaint);
  const auto& back = item.rollout->back;
  out += "  To go back:\n";
  for (const auto& command : back.commands) out += "    " + command + "\n";
  out += Paragraph(back.caveat, terminal, 4);
  return out;
}

}  // namespace podstall::report
