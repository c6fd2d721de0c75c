#include "diagnosis/evictions.h"

#include <algorithm>
#include <span>
#include <tuple>

#include "base/text.h"
#include "diagnosis/causes.h"

namespace podstall::diagnosis {
namespace {

constexpr int kEvictionsInALoop = 3;
constexpr size_t kMaxEvictions = 64;
constexpr size_t kEvictionsShown = 5;
constexpr size_t kMaxPodName = 253;
// A DaemonSet waits up to 15 minutes before it replaces a failed Pod.
constexpr Duration kLongestRound = 30min;
constexpr Duration kShortestQuiet = 2min;
// A Pod that lasts this long, and this many times as long as the one before it, shows that a burst was over.
constexpr Duration kQuietAfterBurst = 10min;
constexpr int kMostSlowdown = 5;
// The node dates an eviction, and the API server the replacement.
constexpr Duration kClocksApart = 5s;

bool Replaces(const Eviction& later, const Eviction& earlier) {
  if (!later.proven || !earlier.proven || later.at - earlier.at > kLongestRound) return false;
  if (later.name == earlier.name) return later.at > earlier.at + kClocksApart;
  return later.created > earlier.created && *later.created + kClocksApart >= earlier.at;
}

Finding LoopCause(std::span<const Eviction> evictions) {
  const auto& last = evictions.back();
  auto finding = Found("EvictionLoop", last.node, Quoted(last.reason));
  // Otherwise the Pod has exceeded a limit of its own, as it would on any node.
  if (Contains(last.reason, "The node ")) finding.source = last.node;
  for (const auto& eviction : evictions.last(std::min(evictions.size(), kEvictionsShown))) {
    if (!eviction.proven) continue;
    const auto life =
        eviction.created ? " after " + FormatDuration(std::max<Duration>(eviction.at - *eviction.created, 0s))
                         : "";
    finding.evidence.push_back(fmt::format("Pod {}: Evicted at {}{}: {}", eviction.name,
                                           FormatTime(eviction.at), life, eviction.reason));
  }
  return Finish(std::move(finding));
}

}  // namespace

std::optional<Eviction> EvictionOf(const model::Pod& pod) {
  const bool proven = pod.status.reason == state::kEvictedReason;
  const bool stopped =
      pod.status.phase == "Succeeded" && !pod.meta.deleted && pod.spec.restart_policy == "Always";
  if ((!proven && !stopped) || !pod.meta.created) return std::nullopt;
  // The kubelet stamps conditions as it stops the Pod. One that it turned away has none.
  WallTime at = *pod.meta.created;
  for (const auto& condition : pod.status.conditions) at = std::max(at, condition.changed.value_or(at));
  for (const auto& container : ContainerViews(pod)) {
    if (const auto* exit = container.status->LatestExit()) at = std::max(at, exit->finished.value_or(at));
  }
  return Eviction{state::UidKey("Pod", pod.meta.ns, pod.meta.uid),
                  pod.meta.name,
                  pod.spec.node,
                  pod.meta.created,
                  at,
                  ErrorSummary(pod.status.message),
                  proven};
}

std::optional<Eviction> EvictionOf(const model::Event& event) {
  // Autoscalers and deschedulers use this reason too, for Pods that they move on purpose.
  const bool by_kubelet = event.type != "Normal";
  if (event.reason != state::kEvictedReason || event.about.kind != "Pod" || !by_kubelet) return std::nullopt;
  const bool turned_away = event.message.starts_with("The node had condition");
  return Eviction{.pod = state::UidKey("Pod", event.Namespace(), event.about.uid),
                  .name = Printable(event.about.name, kMaxPodName),
                  .created = turned_away ? MaybeTime{event.First()} : std::nullopt,
                  .at = event.First(),
                  .reason = ErrorSummary(event.message),
                  .from_event = true};
}

void EvictionHistory::Add(Eviction eviction) {
  const auto known = std::ranges::find(evictions_, eviction.pod, &Eviction::pod);
  if (known == evictions_.end()) {
    evictions_.push_back(std::move(eviction));
  } else {
    if (eviction.from_event) known->at = eviction.at;
    if (!known->proven) known->reason = eviction.reason;
    known->proven = known->proven || eviction.proven;
    Complete(eviction.pod, eviction.created, eviction.node);
  }
  std::ranges::sort(evictions_, {}, [](const Eviction& e) { return std::tie(e.at, e.created, e.name); });
  if (evictions_.size() <= kMaxEvictions) return;
  // Thinning the older half where it is densest keeps the start of the loop, and its present pace.
  size_t densest = 1;
  const auto gap = [&](size_t i) { return evictions_[i + 1].at - evictions_[i - 1].at; };
  for (size_t i = 2; i < kMaxEvictions / 2; ++i) {
    if (gap(i) < gap(densest)) densest = i;
  }
  evictions_.erase(evictions_.begin() + static_cast<std::ptrdiff_t>(densest));
}

void EvictionHistory::Complete(state::Key pod, MaybeTime created, const std::string& node) {
  const auto known = std::ranges::find(evictions_, pod, &Eviction::pod);
  if (known == evictions_.end()) return;
  if (created) known->created = known->created ? std::min(known->created, created) : created;
  if (!node.empty()) known->node = node;
}

void EvictionHistory::Expire(WallTime now) {
  std::erase_if(evictions_, [&](const Eviction& eviction) { return eviction.at + kKeptFor <= now; });
}

std::optional<EvictionLoop> EvictionHistory::FindLoop(WallTime now) const {
  // For each eviction, the longest line of replacements that ends in it.
  struct Line {
    int length = 1;
    WallTime first;
    Duration round{}, round_before{};  // Between its last three evictions.
  };
  std::vector<Line> lines;
  std::optional<EvictionLoop> loop;
  size_t end = 0;
  for (const auto& eviction : evictions_) {
    Line line{.first = eviction.at};
    for (size_t i = 0; i < lines.size(); ++i) {
      if (!Replaces(eviction, evictions_[i])) continue;
      const Duration round = eviction.at - evictions_[i].at;
      const bool after_burst = round > std::max(kQuietAfterBurst, kMostSlowdown * lines[i].round);
      const Line longer = after_burst ? Line{2, evictions_[i].at, round}
                                      : Line{lines[i].length + 1, lines[i].first, round, lines[i].round};
      if (longer.length >= line.length) line = longer;
    }
    lines.push_back(line);
    const WallTime ends = eviction.at + std::max(2 * std::max(line.round, line.round_before), kShortestQuiet);
    if (line.length < kEvictionsInALoop || now >= ends) continue;
    loop = {loop ? std::min(loop->first, line.first) : line.first, eviction.at,
            loop ? std::max(loop->ends, ends) : ends};
    end = lines.size();
  }
  if (loop) loop->finding = LoopCause(std::span(evictions_).first(end));
  return loop;
}

}  // namespace podstall::diagnosis
