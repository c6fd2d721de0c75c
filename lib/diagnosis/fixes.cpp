#include "diagnosis/fixes.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <deque>
#include <map>

#include "base/harmless.h"
#include "base/text.h"

namespace podstall::diagnosis {
namespace {

// What each placeholder stands for. One that is empty or absent is not known.
using FixValues = std::map<std::string_view, std::string>;

std::string ProbeTarget(const std::optional<model::Probe>& probe) {
  if (!probe) return "";
  if (probe->http)
    return fmt::format("answers HTTP GET {} on port {}",
                       probe->path.empty() ? "/" : HarmlessPath(probe->path).text, probe->port.text);
  if (probe->tcp || probe->grpc)
    return fmt::format("{} on port {}", probe->tcp ? "listens" : "serves gRPC health checks",
                       probe->port.text);
  return "passes the probe's command";
}

void AddContainerValues(const model::Container& container, Cause cause, FixValues& values) {
  const auto& probe = cause == Cause::kStartupProbeFailing     ? container.startup
                      : cause == Cause::kKilledByLivenessProbe ? container.liveness
                                                               : container.readiness;
  values["probe"] = ProbeTarget(probe);
  if (probe) {
    values["allowed"] =
        FormatDuration(1s * std::clamp<int64_t>(probe->initial_delay_seconds +
                                                    int64_t{probe->period_seconds} * probe->failure_threshold,
                                                0, INT32_MAX));
  }
}

FixValues FixValuesOf(const Finding& finding, const Target& target) {
  FixValues values{
      {"namespace", target.ns},
      {"node", target.node.empty() && finding.holder == Holder::kNode ? finding.source : target.node},
      {"container", finding.container},
      {"subject", finding.subject},
      {"key", finding.key},
      {"near", finding.near_miss},
      {"registry", finding.holder == Holder::kRegistry ? finding.source : ""},
      {"pod", target.kind == "Pod" ? target.name : ""}};
  if (target.pod == nullptr) return values;
  const auto& spec = target.pod->spec;
  values["pull secrets"] = Join(spec.pull_secrets, ", ");
  values["claims"] = Join(target.pod->Claims(), ", ");
  values["runtime class"] = spec.runtime_class;
  if (const auto* container = target.pod->FindContainer(finding.container))
    AddContainerValues(*container, finding.cause, values);
  return values;
}

std::optional<std::string> FillFix(std::string_view text, const FixValues& values) {
  std::string filled;
  for (size_t open = 0; (open = text.find('<')) != std::string_view::npos;) {
    const size_t close = text.find('>', open);
    const auto value = values.find(text.substr(open + 1, close - open - 1));
    if (value == values.end() || value->second.empty()) return std::nullopt;
    filled.append(text.substr(0, open)).append(Printable(value->second));
    text.remove_prefix(close + 1);
  }
  return filled.append(text);
}

// One for each row.
const std::deque<RE2>& FixConditions() {
  static const auto kConditions = [] {
    std::deque<RE2> conditions;
    for (const auto& row : FixRows()) conditions.emplace_back("(?i)" + std::string(row.when));
    return conditions;
  }();
  return kConditions;
}

}  // namespace

std::string FixFor(const Finding& finding, const Target& target) {
  if (finding.old_revision) {
    return fmt::format("Delete Pod {}, so that its StatefulSet creates it again from the newer template.",
                       Printable(target.name));
  }
  if (finding.special != SpecialCase::kNone && !RowOf(finding.special).fix.empty())
    return std::string(RowOf(finding.special).fix);
  auto values = FixValuesOf(finding, target);
  const auto rows = FixRows();
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].cause != finding.cause) continue;
    const auto& when = FixConditions()[i];
    const bool fits = when.NumberOfCapturingGroups() > 0
                          ? RE2::PartialMatch(finding.message, when, &values["found"])
                          : RE2::PartialMatch(finding.message, when);
    if (auto fix = fits ? FillFix(rows[i].fix, values) : std::nullopt) return *std::move(fix);
  }
  return std::string(RowOf(finding.cause).fix);
}

}  // namespace podstall::diagnosis
