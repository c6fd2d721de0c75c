#include "rollout/faults.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/changes.h"
#include "report/formats.h"
#include "report/root_groups.h"

namespace podstall::rollout {
namespace {

using report::Style;

// Each takes a screen and several requests. Further faults get their headline alone.
constexpr size_t kMostDiagnoses = 5;

void SayBlocked(const engine::Report& pod, const Narrator& narrator) {
  if (pod.stage == diagnosis::Stage::kTerminating) {
    return narrator.Say(fmt::format("The rollout waits for Pod {} to go.", pod.name));
  }
  narrator.Say(
      fmt::format("Pod {} is of an older revision, and a StatefulSet does not roll on while it is unready. "
                  "If the new revision mends it, delete it:",
                  pod.name));
  narrator.Say(fmt::format("  kubectl delete pod {} -n {}", ShellQuote(pod.name), ShellQuote(pod.ns)));
}

void SayHeadline(const Fault& fault, const Narrator& narrator) {
  const auto& follower = *fault.lead.follower;
  const auto& verdict = follower.verdict();
  narrator.Say(fault.lead.headline, Style::kRed);
  if (follower.standing() == Standing::kStalled && verdict.old_revision)
    SayBlocked(verdict.culprit->report, narrator);
  const auto root = follower.IsBad() ? DescribeRoot(verdict) : "";
  if (!root.empty()) narrator.Say(root, Style::kBold);
  if (fault.also_holds.empty()) return;
  const bool is_root = follower.Holder()->report.chain.root() == nullptr;
  narrator.Say(fmt::format("{} holds up {}.", is_root ? "It" : "The same root", Join(fault.also_holds, ", ")),
               Style::kBold);
}

void AddNew(const std::vector<std::string>& notes, std::vector<std::string>& all) {
  for (const auto& note : notes) {
    if (std::ranges::count(all, note) == 0) all.push_back(note);
  }
}

}  // namespace

std::vector<Fault> GroupFaults(std::span<const Trouble> troubles) {
  std::vector<report::Item> items;
  std::vector<const Trouble*> owners;
  for (const auto& trouble : troubles) {
    if (const auto* item = trouble.follower->Holder()) {
      items.push_back(*item);
      owners.push_back(&trouble);
    }
  }

  std::vector<Fault> faults;
  for (const auto& group : report::GroupByRoot(items)) {
    std::vector<const Trouble*> members;
    for (const auto* part : {&group.own, &group.held}) {
      for (const auto* item : *part) members.push_back(owners[static_cast<size_t>(item - items.data())]);
    }
    for (const auto* lead : members) {
      if (lead->headline.empty()) continue;
      auto& fault = faults.emplace_back(Fault{*lead});
      if (group.root == nullptr) continue;
      for (const auto* other : members) {
        if (other != lead) fault.also_holds.push_back(other->follower->name());
      }
      break;
    }
  }
  for (const auto& trouble : troubles) {
    if (trouble.follower->Holder() == nullptr && !trouble.headline.empty()) faults.push_back({trouble});
  }
  return faults;
}

void TellFaults(std::span<const Fault> faults, Shared& shared, Result& result) {
  if (faults.empty()) return;
  result.message = faults.front().lead.headline;
  for (const auto& fault : faults) SayHeadline(fault, shared.narrator);

  const auto& console = shared.narrator.console();
  for (const auto& fault : faults) {
    const auto& follower = *fault.lead.follower;
    if (follower.Holder() == nullptr || result.diagnoses.size() == kMostDiagnoses) continue;
    auto item = *follower.Holder();
    const auto& snapshot = follower.snapshot();
    report::AddLog(item, shared.client);
    if (const auto* seen = shared.looks.Last(follower.object().ns)) AddNew(seen->notes, result.notes);
    const bool whole = follower.object().kind != model::Kind::kPod;
    const auto values = console.shows_values ? revisions::Values::kAll : revisions::Values::kImages;
    AddNew(report::AddChanges({&item, 1}, *snapshot, whole, shared.client, Now(), values), result.notes);
    if (!console.shows_logs) {  // The log has served to rank the changes.
      if (item.log) AddNew({"The container's log is left out; --show-logs adds it."}, result.notes);
      item.log.reset();
      item.report.finding.evidence.clear();
    }
    console.print("\n" + report::Detail(item, snapshot->events, Now(), console.terminal));
    result.diagnoses.push_back({fault.lead.headline, fault.also_holds, std::move(item), snapshot});
  }
  if (!result.diagnoses.empty()) console.print(report::Notes(result.notes, console.terminal));
}

}  // namespace podstall::rollout
