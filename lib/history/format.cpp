#include "history/format.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "report/json.h"

namespace podstall::history {
namespace {

using report::Style;

Style StyleOf(Outcome outcome) {
  switch (outcome) {
    case Outcome::kOngoing:
      return Style::kRed;
    case Outcome::kFailed:
      return Style::kYellow;
    case Outcome::kRecovered:
      return Style::kGreen;
    default:
      return Style::kPlain;
  }
}

std::string KindAndName(const std::string& kind, const std::string& name) {
  return fmt::format("{}/{}", absl::AsciiStrToLower(kind), name);
}

std::string CauseText(const std::string& cause, const std::string& subcause) {
  return subcause.empty() ? cause : cause + "/" + subcause;
}

std::string RootText(const Episode& episode) {
  const auto& root = episode.diagnosis.root;
  if (!root) return "-";
  return fmt::format("{}{}{} ({})", episode.past ? "was " : "", KindAndName(root->kind, root->name),
                     root->ns.empty() || root->ns == episode.ns ? "" : " in " + root->ns,
                     CauseText(root->cause, root->subcause));
}

std::string LengthText(const Episode& episode, WallTime now) {
  const WallTime until = episode.outcome == Outcome::kOngoing ? now : episode.until;
  const auto length = std::chrono::floor<std::chrono::seconds>(until - episode.since);
  return FormatDuration(length) + (episode.outcome == Outcome::kUnknown ? "+" : "");
}

template <class Cell>
std::vector<Cell> Chosen(Columns columns, std::vector<Cell> cells) {
  if (!columns.message) cells.pop_back();
  if (!columns.ns) cells.erase(cells.begin());
  return cells;
}

}  // namespace

report::Json JsonOf(const Episode& episode) {
  const auto& diagnosis = episode.diagnosis;
  return report::About(episode.ns, {episode.kind, episode.name},
                       {{"pods", episode.pods},
                        {"stage", diagnosis.stage},
                        {"holder", diagnosis.holder},
                        {"cause", diagnosis.cause},
                        {"subcause", diagnosis.subcause},
                        {"message", diagnosis.message},
                        {"root", diagnosis.root ? report::JsonOf(*diagnosis.root) : report::Json()},
                        {"since", FormatTime(episode.since)},
                        {"until", episode.outcome == Outcome::kOngoing ? "" : FormatTime(episode.until)},
                        {"outcome", Name(episode.outcome)},
                        {"past", episode.past}});
}

report::Table EpisodesTable(Columns columns) {
  return report::Table(Chosen<std::string>(columns, {"NAMESPACE", "WORKLOAD", "PODS", "SINCE", "FOR",
                                                     "OUTCOME", "STAGE", "CAUSE", "ROOT", "MESSAGE"}));
}

std::vector<report::Cell> RowOf(const Episode& episode, Columns columns, WallTime now) {
  const auto& diagnosis = episode.diagnosis;
  return Chosen<report::Cell>(columns, {{episode.ns},
                                        {KindAndName(episode.kind, episode.name)},
                                        {std::to_string(episode.pods)},
                                        {FormatTime(episode.since)},
                                        {LengthText(episode, now)},
                                        {Name(episode.outcome), StyleOf(episode.outcome)},
                                        {diagnosis.stage},
                                        {(episode.past && !diagnosis.root ? "was " : "") +
                                         CauseText(diagnosis.cause, diagnosis.subcause)},
                                        {RootText(episode)},
                                        {(episode.past ? "Earlier: " : "") + diagnosis.message}});
}

}  // namespace podstall::history
