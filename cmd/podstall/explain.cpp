#include "explain.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "report/changes.h"
#include "report/failed_jobs.h"
#include "report/formats.h"
#include "report/untraced.h"
#include "shared.h"
#include "snapshot/failures.h"
#include "snapshot/files.h"

namespace podstall::cmd {
namespace {

using report::Explanation;
using snapshot::Scope;

// The items that are shown in full: every Pod that was named, or the worst of a workload.
std::span<report::Item> Detailed(Explanation& explanation, const Scope& scope) {
  const std::span items{explanation.items};
  if (!scope.target || items.empty()) return {};
  return scope.target->IsPod() ? items : items.first(1);
}

// The table has no room for what a rollout changed.
std::span<report::Item> WithChanges(Explanation& explanation, const Scope& scope, const ExplainFlags& flags) {
  return OneOf(flags.output, {"json", "yaml"}) ? std::span(explanation.items) : Detailed(explanation, scope);
}

int Show(Explanation& explanation, const model::Snapshot& snapshot, const Scope& scope,
         std::string_view output) {
  explanation.untraced = report::Untraced(snapshot, scope);
  if (!explanation.untraced.empty() && OneOf(output, {"json", "yaml"}))
    explanation.notes.push_back(explanation.untraced);
  if (output == "json") {
    Print(report::ToJson(explanation));
  } else if (output == "yaml") {
    Print(report::ToYaml(explanation));
  } else {
    const auto terminal = report::Terminal::Detect();
    std::vector<std::string> parts;
    if (output == "wide")
      parts.push_back(WideOverview(explanation, scope, terminal));
    else if (!scope.target || !scope.target->IsPod())
      parts.push_back(Overview(explanation, scope, terminal));
    for (const auto& item : Detailed(explanation, scope)) {
      parts.push_back(Detail(item, snapshot.events, explanation.at, terminal));
    }
    Print(Join(parts, "\n") + Notes(explanation.notes, terminal));
  }
  if (explanation.AnyStalled()) return 1;
  if (!explanation.untraced.empty())
    throw Error(fmt::format("cannot tell whether {} is stalled", scope.target->Text()));
  return 0;
}

void AddNotes(Explanation& explanation, const std::vector<std::string>& notes) {
  explanation.notes.insert(explanation.notes.end(), notes.begin(), notes.end());
}

int ExplainLive(const ClusterFlags& cluster, const ExplainFlags& flags, Scope scope,
                const engine::Policy& policy) {
  kube::Client client(cluster.connection);
  client.CheckCredentials();
  if (scope.ns.empty() && !cluster.all_namespaces) scope.ns = client.default_namespace();
  // Taken first: on a large cluster, the time that the lists take must not count as waiting.
  const auto now = flags.at.value_or(Now());
  const auto seen = snapshot::Fetch(client, scope, {}, model::PodForm::kPacked);
  auto explanation = report::Explain(seen.snapshot, scope, policy, now);
  AddFailures(explanation, seen.snapshot, scope, policy);
  AddNotes(explanation, seen.notes);
  for (auto& item : Detailed(explanation, scope)) AddLog(item, client);
  const bool whole = scope.selector.empty() &&
                     !(scope.target && (scope.target->IsPod() || scope.target->kind == "ReplicaSet"));
  AddNotes(explanation, AddChanges(WithChanges(explanation, scope, flags), seen.snapshot, whole, client, now,
                                   flags.values()));
  return Show(explanation, seen.snapshot, scope, flags.output);
}

// What the files lack, if that may have cost the diagnosis something.
std::vector<std::string> Gaps(const model::Snapshot& snapshot, const Explanation& explanation) {
  std::vector<std::string> missing;
  if (snapshot.PodCount() == 0 && explanation.items.empty()) {
    missing.emplace_back("Pods from a cluster");
  } else {
    if (!snapshot.complete.contains({model::Kind::kEvent, ""})) missing.emplace_back("Events");
    if (snapshot.nodes.empty()) missing.emplace_back("Nodes");
  }
  if (missing.empty()) return {};
  return {
      fmt::format("The input holds no {}, so a stall or its cause may go unseen. To save all that is needed:",
                  Join(missing, " and no ")) +
      " " + snapshot::SaveCommand()};
}

int ExplainFiles(const ExplainFlags& flags, const Scope& scope, const engine::Policy& policy) {
  snapshot::Saved saved;
  auto explanation = JudgeFiles(flags, scope, policy, saved, model::PodForm::kPacked);
  const auto& snapshot = saved.snapshot;
  AddFailures(explanation, snapshot, scope, policy);
  for (auto& item : Detailed(explanation, scope)) AddLog(item, saved);
  AddChanges(WithChanges(explanation, scope, flags), snapshot, explanation.at, flags.values());
  const int code = Show(explanation, snapshot, scope, flags.output);
  if (code == 0 && saved.loss != snapshot::Saved::Loss::kNone)
    throw Error("no stall was found, but part of the input was skipped; the notes say which");
  return code;
}

}  // namespace

Explanation JudgeFiles(const ExplainFlags& flags, const Scope& scope, const engine::Policy& policy,
                       snapshot::Saved& saved, model::PodForm form) {
  saved = snapshot::ReadFiles(flags.files, scope.ns.empty() ? "default" : scope.ns, form);
  auto& snapshot = saved.snapshot;
  // A manifest has never met a cluster.
  const auto is_manifest = [](const model::Pod& pod) { return pod.status == model::PodStatus{}; };
  std::erase_if(snapshot.pods, is_manifest);
  if (snapshot.packed) snapshot.packed->EraseWhole(is_manifest);

  const auto moment = flags.at ? snapshot::Moment{*flags.at} : ChooseMoment(saved, Now());
  auto explanation = report::Explain(snapshot, scope, policy, moment.at);
  if (!flags.at && (saved.newest || saved.future)) explanation.notes.push_back(moment.note);
  AddNotes(explanation, saved.notes);
  AddNotes(explanation, Gaps(snapshot, explanation));
  return explanation;
}

int Explain(const ClusterFlags& cluster, const ExplainFlags& given) {
  auto flags = given;
  SeparateTarget(flags.files, flags.target);
  const Scope scope{.ns = cluster.all_namespaces ? "" : cluster.ns,
                    .selector = cluster.selector,
                    .target = snapshot::ParseTarget(flags.target)};
  const auto policy = LoadPolicy(flags.config, flags.stall_after);
  return flags.files.empty() ? ExplainLive(cluster, flags, scope, policy)
                             : ExplainFiles(flags, scope, policy);
}

}  // namespace podstall::cmd
