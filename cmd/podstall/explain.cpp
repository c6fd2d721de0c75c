#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "report/formats.h"
#include "report/json.h"
#include "shared.h"

namespace podstall::cmd {

namespace {

inspector::Inspector InspectForUser(Input& input, engine::Policy policy, const ExplainFlags& flags) {
  policy.reads_logs = policy.for_user = true;
  return input.Inspect(policy, flags.at,
                       {.shows_first = true, .lines = std::max(kube::kLogTailLines, flags.tail.value_or(0))});
}

Diagnosed DiagnoseWith(const inspector::Inspector& inspector, Input& input, const ExplainFlags& flags) {
  const auto& scope = input.scope();
  auto explanation = inspector.Explain(scope);

  // Every Pod that was named is shown in full, or else the worst item of a workload.
  const std::span items{explanation.items};
  const bool names_pod = scope.target && scope.target->IsPod();
  const auto detailed = names_pod ? items : items.first(scope.target && !items.empty() ? 1 : 0);
  for (auto& item : detailed) inspector.AddDetails(item, flags.tail);
  if (flags.tail && !scope.target)
    explanation.AddNotes({"--tail had no effect: name a Pod or a workload to see its log."});
  // The table has no room for what a rollout changed.
  const bool structured = OneOf(flags.output, {"json", "yaml"});
  explanation.AddNotes(inspector.AddChanges(structured ? items : detailed, flags.values()));

  if (structured && !explanation.untraced.empty()) explanation.notes.push_back(explanation.untraced);

  std::string error;
  if (input.has_skipped())
    error = "no stall was found, but part of the input was skipped; the notes say which";
  if (!explanation.untraced.empty())
    error = fmt::format("cannot tell whether {} is stalled", scope.target->Text());
  if (explanation.AnyStalled()) error.clear();
  const bool is_partial = input.cluster() != nullptr
                              ? !inspector.feed().Notes(!items.empty()).empty()
                              : !inspector.snapshot().HasAll(model::Kind::kEvent, scope.ns);
  return {std::move(explanation), detailed.size(), error, is_partial};
}

}  // namespace

Diagnosed Diagnose(Input& input, engine::Policy policy, const ExplainFlags& flags) {
  return DiagnoseWith(InspectForUser(input, std::move(policy), flags), input, flags);
}

int Explain(const ClusterFlags& cluster, const ExplainFlags& flags) {
  const auto policy = LoadPolicy(flags.config, flags.stall_after);
  Input input(cluster, flags.files, flags.target);
  // Never freed: the process ends here, and drops a large cluster faster than destructors do.
  static const auto* const inspector = new auto(InspectForUser(input, policy, flags));
  static const auto* const diagnosed = new auto(DiagnoseWith(*inspector, input, flags));
  const auto& [explanation, detailed, error, is_partial] = *diagnosed;
  const auto& scope = input.scope();
  const std::span items{explanation.items};
  const bool names_pod = scope.target && scope.target->IsPod();

  if (OneOf(flags.output, {"json", "yaml"})) {
    Stream(explanation, flags.output == "json" ? report::Syntax::kJson : report::Syntax::kYaml, Print);
  } else {
    const auto terminal = report::Terminal::Detect();
    std::vector<std::string> parts;
    if (flags.output == "wide") {
      parts.push_back(WideOverview(explanation, scope, terminal));
    } else if (!names_pod && !(explanation.named && explanation.phases.empty() && items.empty() &&
                               explanation.untraced.empty())) {
      parts.push_back(Overview(explanation, scope, terminal));
    }
    if (explanation.named) parts.push_back(Detail(*explanation.named, explanation.at, terminal));
    for (const auto& item : items.first(detailed)) parts.push_back(Detail(item, explanation.at, terminal));
    for (const auto& part : parts) {
      if (&part != parts.data()) Print("\n");
      Print(part);
    }
    Print(Notes(explanation.notes, terminal));
  }

  if (!error.empty()) throw Error(error);
  return explanation.AnyStalled() ? 1 : 0;
}

}  // namespace podstall::cmd
