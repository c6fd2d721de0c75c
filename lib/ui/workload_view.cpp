#include <algorithm>
#include <set>

#include "inspector/log_tail.h"
#include "ui/detail.h"
#include "ui/views.h"

namespace podstall::ui {
namespace {

Json SecondsJson(std::optional<Duration> duration) { return duration ? Json(Seconds(*duration)) : Json(); }

Json TimelineJson(const Detail& detail, WallTime created, WallTime at) {
  using State = inspector::Step::State;
  auto array = Json::array();
  // Until a Pod has got through, the only times may be those of the one that is shown.
  const bool has_usual = std::ranges::any_of(
      detail.history.Profiles(), [](const revisions::Profile& profile) { return profile.pods > 0; });
  for (const auto& step : detail.item ? detail.item->timeline : std::vector<inspector::Step>()) {
    const auto usual = has_usual && !step.parts.empty() ? detail.history.Usual(step.parts) : std::nullopt;
    const auto end = step.state == State::kCurrent && step.took ? MaybeTime{at} : step.reached;
    const auto start = std::max(end.value_or(created) - step.took.value_or(0s) - created, Duration{});
    const auto indent = step.name.find_first_not_of(' ');
    array.push_back({{"name", step.name.substr(indent)},
                     {"nested", indent > 0},
                     {"state", step.state == State::kDone      ? "done"
                               : step.state == State::kCurrent ? "current"
                                                               : "ahead"},
                     {"start", end ? Json(Seconds(start)) : Json()},
                     {"took", SecondsJson(step.took)},
                     {"usual", SecondsJson(usual)},
                     {"detail", step.detail}});
  }
  return array;
}

Json RolloutJson(const revisions::Rollout& rollout) { return {{"from", rollout.from}, {"to", rollout.to}}; }

Json LogJson(const inspector::LogTail& log, std::optional<size_t> tail) {
  const auto asked = tail.value_or(inspector::kLogLines);
  const bool has_more = log.lines_after > 0 || log.lines.For(Audience::kUser).size() >= asked;
  const auto longer = asked < kUsualLimit ? kUsualLimit : kLargestLimit;
  return {{"container", log.container},
          {"previous", log.previous},
          {"lines", log.lines.For(Audience::kUser)},
          {"deciding", log.deciding ? Json(*log.deciding) : Json()},
          {"linesAfter", log.lines_after},
          {"longerTail", has_more && longer > asked ? Json(longer) : Json()},
          {"problem", log.problem}};
}

// One row of each other workload whose root is `id`.
std::vector<const inspector::Item*> HeldBy(const WorkloadId& id, const Overview& overview) {
  std::set<WorkloadId> seen;
  std::vector<const inspector::Item*> held;
  for (const auto& row : overview.rows) {
    const auto* root = row.report.chain.root();
    if (root != nullptr && Names(id, {root->ns, root->kind, root->name}) && !IsAbout(row, id) &&
        seen.insert(WorkloadId::Of(row.report)).second)
      held.push_back(&row);
  }
  return held;
}

// A root that has no stall of its own, as the chain that ends in it tells.
Detail AsRoot(roots::Chain chain, WallTime at) {
  const auto root = *chain.root();
  inspector::Item item{
      .report = {.kind = root.kind, .ns = root.ns, .name = root.name, .workload = {root.kind, root.name}},
      .diagnosed = false};
  auto& finding = item.report.finding;
  std::tie(finding.message, finding.quote, finding.full_message) =
      std::tie(root.message, root.quote, root.full_message);
  chain.links = {chain.links.back()};
  chain.fix = chain.Fix("");
  item.report.chain = std::move(chain);
  return {
      .id = {root.ns, root.kind, root.name}, .at = at, .item = std::move(item), .exists = !root.IsAbsent()};
}

Detail InspectRoot(Source& source, const Focus& focus, const Overview& overview,
                   std::span<const inspector::Item* const> held) {
  const auto& chain = held.front()->report.chain;
  auto as_root = AsRoot(chain, overview.at);
  // The chain says all there is about one that cannot stall itself, or is not there.
  const auto kind = model::ParseKind(as_root.id.kind);
  const bool can_stall = !kind || kind == model::Kind::kPod || IsWorkload(*kind);
  if (!can_stall || chain.root()->IsAbsent()) return as_root;
  try {
    auto own = source.Inspect(focus, overview);
    const auto is_shown = [&](const inspector::Item* row) {
      return IsAbout(*own.item, WorkloadId::Of(row->report));
    };
    if (own.item && own.item->diagnosed && std::ranges::none_of(held, is_shown)) return own;
    as_root.pending = own.pending;
  } catch (const Refusal&) {  // The reader may see less of it than of what it holds.
  }
  return as_root;
}

std::string_view VerdictOf(const Detail& detail, bool holds) {
  const auto& item = detail.item;
  if (item && item->failed) return "failed";
  if (item && item->report.stalled) return "stalled";
  if (item && item->diagnosed) return item->report.finished ? "attemptFailed" : "starting";
  if (holds) return "root";
  return detail.untraced || detail.pending ? "unknown" : "well";
}

}  // namespace

Json WorkloadView(Source& source, const Query& query) {
  const Focus focus{query.Named(), query.pod, query.tail};
  const auto overview = source.CurrentOverview();
  const auto held = HeldBy(focus.id, *overview);
  const auto detail =
      held.empty() ? source.Inspect(focus, *overview) : InspectRoot(source, focus, *overview, held);

  auto rows = Json::array();
  for (const auto& row : std::span(detail.rows).first(std::min(detail.rows.size(), kUsualLimit)))
    rows.push_back(RowJson(row, *overview));
  auto holds = Json::array();
  for (const auto* row : std::span(held).first(std::min(held.size(), kUsualLimit)))
    holds.push_back(About(WorkloadId::Of(row->report), Json::object()));
  const auto& item = detail.item;
  const auto created = item && item->pod != nullptr ? item->pod->meta.created : std::nullopt;
  // As in `explain`: while nothing has failed or run late, there is nothing to fix.
  auto shown = item ? JsonOf(*item) : Json();
  if (item && !IsBad(*item) && item->report.finding.tentative && item->report.chain.root() == nullptr)
    shown["fix"] = shown["prevention"] = "";
  return {{"at", FormatTime(detail.at)},
          {"namespace", detail.id.ns},
          {"kind", detail.id.kind},
          {"name", detail.id.name},
          {"verdict", VerdictOf(detail, !held.empty())},
          {"exists", detail.exists},
          {"pods", detail.pods},
          {"rows", std::move(rows)},
          {"item", std::move(shown)},
          {"created", JsonOf(created)},
          {"timeline", TimelineJson(detail, created.value_or(detail.at), detail.at)},
          {"rollout", item && item->rollout ? RolloutJson(*item->rollout) : Json()},
          {"changed", detail.changed},
          {"log", item && item->log ? LogJson(*item->log, focus.tail) : Json()},
          {"holds", std::move(holds)},
          {"holdsCount", held.size()},
          {"notes", detail.notes},
          {"pending", detail.pending || source.HasNewer(*overview)}};
}

}  // namespace podstall::ui
