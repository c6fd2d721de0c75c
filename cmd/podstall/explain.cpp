#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "report/formats.h"
#include "shared.h"

namespace podstall::cmd {

int Explain(const ClusterFlags& cluster, const ExplainFlags& flags) {
  auto policy = LoadPolicy(flags.config, flags.stall_after);
  policy.reads_logs = policy.for_user = true;
  Input input(cluster, flags.files, flags.target);
  const auto& scope = input.scope();
  const auto inspector =
      input.Inspect(policy, flags.at,
                    {.shows_first = true, .lines = std::max(kube::kLogTailLines, flags.tail.value_or(0))});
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

  if (structured) {
    if (!explanation.untraced.empty()) explanation.notes.push_back(explanation.untraced);
    Print(flags.output == "json" ? report::ToJson(explanation) : report::ToYaml(explanation));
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
    for (const auto& item : detailed) parts.push_back(Detail(item, explanation.at, terminal));
    Print(Join(parts, "\n") + Notes(explanation.notes, terminal));
  }

  if (explanation.AnyStalled()) return 1;
  if (!explanation.untraced.empty())
    throw Error(fmt::format("cannot tell whether {} is stalled", scope.target->Text()));
  if (input.has_skipped())
    throw Error("no stall was found, but part of the input was skipped; the notes say which");
  return 0;
}

}  // namespace podstall::cmd
