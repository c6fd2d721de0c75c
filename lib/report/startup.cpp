#include "report/startup.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "state/event_fact.h"

namespace podstall::report {
namespace {

using revisions::Profile;
using revisions::StepTime;

constexpr const char* kHeld = "held up";

// Any time above zero gets a block.
std::string Bar(Duration time, Duration longest, int64_t width) {
  std::string bar;
  for (int64_t i = 0; i < width && longest * i < time * width; ++i) bar += "█";
  return bar;
}

std::string NameOf(const revisions::WorkloadStartup& workload) {
  return inspector::Target{workload.name.kind, workload.name.name}.Text();
}

std::string Remark(const StartupItem& item) {
  if (const auto slowdown = SlowdownOf(item)) return "Slower: " + slowdown->StepText() + ".";
  return item.event.empty() ? "" : fmt::format("{}: {}", state::kSlowerReason, item.event);
}

std::string Slowest(const Profile& profile) {
  const auto& slowest = *std::ranges::max_element(profile.steps, {}, &StepTime::median);
  if (profile.held > slowest.median) return fmt::format("{} ({})", kHeld, FormatDuration(profile.held));
  return slowest.median > 0s ? fmt::format("{} ({})", slowest.Title(), FormatDuration(slowest.median)) : "-";
}

std::string Ranking(std::span<const StartupItem> items, bool with_namespace, const Terminal& terminal) {
  constexpr int64_t kWidth = 12;
  std::vector<std::string> header{"WORKLOAD", "PODS", "START-UP", "SLOWEST STEP", "INIT", "INIT PER ROLLOUT"};
  if (with_namespace) header.insert(header.begin(), "NAMESPACE");
  Table table(header);
  for (const auto& workload : items) {
    const auto& profile = workload.Current();
    const auto bar = Bar(workload.InitPerRollout(), items.front().InitPerRollout(), kWidth);
    std::vector<std::string> row{NameOf(workload),
                                 std::to_string(workload.replicas),
                                 profile.pods > 0 ? profile.ToReadyText() : "-",
                                 Slowest(profile),
                                 FormatDuration(profile.InitTime()),
                                 fmt::format("{:<8}{}", FormatDuration(workload.InitPerRollout()), bar)};
    if (bar.empty()) row.back() = FormatDuration(workload.InitPerRollout());
    if (with_namespace) row.insert(row.begin(), workload.ns);
    table.Add(row);
    if (auto remark = Remark(workload); !remark.empty()) table.AddRemark({std::move(remark), Style::kYellow});
  }
  return table.Render(terminal);
}

std::string Heading(const Profile& profile) {
  const auto who = profile.revision.empty() ? "" : profile.Title() + ": ";
  if (profile.pods == 0) return who + "no Pod has got through every step";
  return fmt::format("{}{}, from {}", who, profile.ToReadyText(),
                     Counted(static_cast<size_t>(profile.pods), "Pod"));
}

std::string Steps(const StartupItem& workload, const Terminal& terminal) {
  constexpr int64_t kWidth = 30;
  Duration longest{};  // One scale for all revisions.
  for (const auto& profile : workload.revisions)
    longest =
        std::max({longest, profile.held, std::ranges::max(profile.steps, {}, &StepTime::median).median});

  auto text = Paragraph(fmt::format("{} in {}", NameOf(workload), workload.ns), terminal, 0, Style::kBold);
  for (const auto& profile : workload.revisions) {
    Table table({"STEP", "MEDIAN", "LONGEST"});
    for (const auto& time : profile.steps) {
      std::vector<std::string> row{time.Title(), "-", "-"};
      if (time.pods > 0) row = {time.Title(), FormatDuration(time.median), FormatDuration(time.longest)};
      if (time.median > 0s) row.push_back(Bar(time.median, longest, kWidth));
      table.Add(row);
    }
    if (profile.held > 0s)
      table.Add(std::vector<std::string>{kHeld, FormatDuration(profile.held), "-",
                                         Bar(profile.held, longest, kWidth)});
    text += "\n" + Paragraph(Heading(profile), terminal) + table.Render(terminal, 2);
    for (const auto& remark : profile.Remarks()) text += Paragraph(remark, terminal, 2);
  }
  if (const auto remark = Remark(workload); !remark.empty())
    text += "\n" + Paragraph(remark, terminal, 0, Style::kYellow);
  return text;
}

}  // namespace

std::string StartupText(std::span<const StartupItem> items, const inspector::Scope& scope,
                        const Terminal& terminal) {
  if (items.empty()) {
    return Paragraph(fmt::format("No Pod{}{} has a node, so there is no start-up to show.",
                                 scope.target ? " of " + scope.target->Text() : "",
                                 scope.ns.empty() ? "" : " in namespace " + scope.ns),
                     terminal);
  }
  if (!scope.target) return Ranking(items, scope.ns.empty(), terminal);
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const auto& item : items) parts.push_back(Steps(item, terminal));
  return Join(parts, "\n");
}

}  // namespace podstall::report
