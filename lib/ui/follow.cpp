#include "ui/follow.h"

#include <algorithm>

#include "roots/finder.h"

namespace podstall::ui {
namespace {

// Enough to follow chains through a dozen namespaces.
constexpr size_t kMostWatches = 150;

}  // namespace

std::vector<watch::Selection> WatchesWanted(std::span<const watch::WatchStatus> running,
                                            state::Unanswered asked,
                                            std::span<const engine::Report> reports) {
  using model::Kind;
  const auto needs_agents = [](const engine::Report& report) {
    return roots::MayBeHeldByAgent(report.finding);
  };
  if (std::ranges::any_of(reports, needs_agents)) asked.emplace(Kind::kPod, "kube-system");

  std::vector<watch::Selection> wanted;
  const auto add = [&](Kind kind, const std::string& ns) {
    const auto covers = [&](const watch::Selection& selection) {
      return selection.kind == kind && (selection.ns.empty() || selection.ns == ns);
    };
    if ((ns.empty() && Info(kind).namespaced) || running.size() + wanted.size() >= kMostWatches ||
        std::ranges::any_of(running, covers, &watch::WatchStatus::selection) ||
        std::ranges::any_of(wanted, covers)) {
      return;
    }
    wanted.push_back({kind, ns});
  };
  for (const auto& [kind, ns] : asked) {
    if (kind != Kind::kOtherPolicy) add(kind, ns);  // No API serves that.
    if (kind != Kind::kPod) continue;
    for (const Kind with_pods : {Kind::kEvent, Kind::kReplicaSet}) add(with_pods, ns);
  }
  return wanted;
}

}  // namespace podstall::ui
