#include "wait/faults.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "inspector/root_groups.h"
#include "report/formats.h"
#include "revisions/way_back.h"

namespace podstall::wait {
namespace {

using report::Style;

// Each takes a screen and several requests. Further faults get their headline alone.
constexpr size_t kMostDiagnoses = 5;

void SayBlocked(const engine::Report& pod, const ProgressLog& log) {
  if (pod.stage == diagnosis::Stage::kTerminating) {
    return log.Say(fmt::format("The rollout waits for Pod {} to go.", pod.name));
  }
  log.Say(
      fmt::format("Pod {} is of an older revision, and a StatefulSet does not roll on while it is unready. "
                  "If the new revision mends it, delete it:",
                  pod.name));
  log.Say(fmt::format("  kubectl delete pod {} -n {}", ShellQuote(pod.name), ShellQuote(pod.ns)));
}

void SayHeadline(const Fault& fault, const ProgressLog& log) {
  const auto& follower = *fault.follower;
  const auto& verdict = follower.verdict();
  log.Say(fault.headline, Style::kRed);
  if (follower.state() == RolloutState::kStalled && verdict.old_revision)
    SayBlocked(verdict.culprit->report, log);
  const auto root = follower.IsBad() ? DescribeRoot(verdict) : "";
  if (!root.empty()) log.Say(root, Style::kBold);
  if (fault.also_holds.empty()) return;
  const bool is_root = follower.Holder()->report.chain.root() == nullptr;
  log.Say(fmt::format("{} holds up {}.", is_root ? "It" : "The same root", Join(fault.also_holds, ", ")),
          Style::kBold);
}

std::vector<Fault> GroupFaults(std::span<const Fault> ungrouped) {
  std::vector<inspector::Item> items;
  std::vector<const Fault*> owners;
  for (const auto& fault : ungrouped) {
    if (const auto* item = fault.follower->Holder()) {
      items.push_back(*item);
      owners.push_back(&fault);
    }
  }

  std::vector<Fault> faults;
  for (const auto& group : inspector::GroupByRoot(items)) {
    std::vector<const Fault*> members;
    for (const auto* part : {&group.own, &group.held}) {
      for (const auto* item : *part) members.push_back(owners[static_cast<size_t>(item - items.data())]);
    }
    for (const auto* lead : members) {
      if (lead->headline.empty()) continue;
      auto& fault = faults.emplace_back(*lead);
      if (group.root == nullptr) continue;
      for (const auto* other : members) {
        if (other != lead) fault.also_holds.push_back(other->follower->name());
      }
      break;
    }
  }
  for (const auto& fault : ungrouped) {
    if (fault.follower->Holder() == nullptr && !fault.headline.empty()) faults.push_back(fault);
  }
  return faults;
}

// Whether both lack the same Secret or ConfigMap, so that one fix mends them.
bool LackTheSame(const engine::Report& a, const engine::Report& b) {
  using diagnosis::Cause;
  return (a.finding.cause == Cause::kMissingSecret || a.finding.cause == Cause::kMissingConfigMap) &&
         std::tie(a.ns, a.finding.cause, a.finding.subject) ==
             std::tie(b.ns, b.finding.cause, b.finding.subject);
}

// In full, unless that would repeat an earlier one.
void PrintDiagnosis(const inspector::Item& item, const std::string& name,
                    std::span<const inspector::Item> told, const Console& console) {
  const auto is_alike = [&](const inspector::Item& it) { return LackTheSame(it.report, item.report); };
  if (item.rollout || std::ranges::none_of(told, is_alike))
    return console.print("\n" + report::Detail(item, Now(), console.terminal));
  console.print(fmt::format("\n{} also lacks {}.\n", name, Printable(item.report.finding.subject)));
}

}  // namespace

void TellFaults(std::span<const Fault> ungrouped, bool helm_runs_on, WaitContext& context, Result& result) {
  const auto faults = GroupFaults(ungrouped);
  if (faults.empty()) return;
  result.message = faults.front().headline;
  for (const auto& fault : faults) SayHeadline(fault, context.log);

  const auto& console = context.log.console();
  for (const auto& fault : faults) {
    const auto& follower = *fault.follower;
    if (follower.Holder() == nullptr || result.diagnoses.size() == kMostDiagnoses) continue;
    auto item = *follower.Holder();
    auto& explanation = result.explanation;
    // An operator's workload may be followed beside its resource.
    const auto is_same = [&](const auto& told) { return item.pod && told.report.uid == item.report.uid; };
    if (std::ranges::any_of(explanation.items, is_same)) continue;
    follower.source().AddDetails(item);
    const auto& listed = context.relists.last();
    if (const auto found = listed.find(follower.object().ns); found != listed.end())
      explanation.AddNotes(found->second->feed().Notes(/*has_items=*/true));
    explanation.AddNotes(follower.source().AddChanges(
        {&item, 1}, console.shows_values ? revisions::Values::kAll : revisions::Values::kImages));
    if (helm_runs_on && item.rollout) item.rollout->back = revisions::WhileHelmRuns({});
    if (!console.shows_logs) {  // The log has served to rank the changes.
      const auto unseen = item.LogNote();
      if (item.log)
        explanation.AddNotes(
            {unseen.empty() ? "The container's log is left out; --show-logs adds it." : unseen});
      if (!item.pod && !item.report.finding.quote.empty())
        explanation.AddNotes({"The operator's own message is left out; --show-logs adds it."});
      item.DropUntrusted();
    }
    PrintDiagnosis(item, follower.name(), explanation.items, console);
    explanation.items.push_back(std::move(item));
    result.diagnoses.push_back({fault.headline, fault.also_holds});
  }
  if (!result.diagnoses.empty()) console.print(report::Notes(result.explanation.notes, console.terminal));
}

}  // namespace podstall::wait
