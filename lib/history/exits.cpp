#include "history/exits.h"

#include <array>
#include <utility>

#include "base/hash.h"
#include "diagnosis/containers.h"
#include "engine/groups.h"

namespace podstall::history {
namespace {

constexpr int kMostSteps = 60;
constexpr size_t kEvictedPart = 10;  // Evicting sorts them all, so it makes room for many.

Duration StepFor(Duration span) {
  constexpr std::array<Duration, 8> kRound{1min, 5min, 10min, 30min, 1h, 3h, 6h, 12h};
  const auto* round = std::ranges::find_if(kRound, [&](Duration step) { return step * kMostSteps >= span; });
  return round != kRound.end() ? *round : Duration{std::chrono::ceil<std::chrono::days>(span / kMostSteps)};
}

int64_t IdOf(const model::Pod& pod, const std::string& container, WallTime finished) {
  constexpr int kHexadecimal = 16;
  const auto hash = StableHash({pod.meta.uid, container, FormatTime(finished)});
  return static_cast<int64_t>(std::stoull(hash, nullptr, kHexadecimal));
}

}  // namespace

ExitTally::ExitTally(std::string its_ns, std::string its_kind, std::string its_name, WallTime since,
                     WallTime now)
    : ns(std::move(its_ns)),
      kind(std::move(its_kind)),
      name(std::move(its_name)),
      step(StepFor(now - std::max(since, WallTime{}))),
      from(std::max(since, WallTime{}).time_since_epoch() / step * step),
      steps_(static_cast<size_t>((now - from) / step) + 1) {}

void ExitTally::Add(const Exit& exit) {
  const auto fits = [](const std::string& wanted, const std::string& value) {
    return wanted.empty() || wanted == value;
  };
  if (exit.at < from || !fits(ns, exit.ns)) return;
  if (exit.cut) complete_from = std::max(complete_from, MaybeTime{exit.at});
  if (!fits(kind, exit.kind) || !fits(name, exit.name)) return;
  const auto container = name.empty() ? "" : exit.container;
  auto& row = rows_[{container, exit.code}];
  if (row.count++ == 0) row = {container, exit.code, 1, std::vector<size_t>(steps_)};
  ++row.counts[std::min(static_cast<size_t>((exit.at - from) / step), steps_ - 1)];
}

std::vector<ExitTally::Row> ExitTally::Rows(size_t most) const {
  std::vector<Row> rows;
  for (const auto& [key, row] : rows_) rows.push_back(row);
  std::ranges::stable_sort(rows, std::greater{},
                           [](const Row& row) { return std::pair(row.code != 0, row.count); });
  rows.resize(std::min(rows.size(), most));
  return rows;
}

void ExitLog::On(const engine::Transition& transition) {
  const auto* seen = std::get_if<engine::PodSeen>(&transition);
  if (seen == nullptr || seen->pod.spec.init_containers.empty()) return;
  const auto& workload = seen->group.workload->ref;
  // What a Pod shows at podstall's start counts too: it may fill the gap since the last process.
  const WallTime known_until = seen->was_ready ? seen->known_until.value_or(WallTime{}) : WallTime{};
  for (const auto& container : diagnosis::ContainerViews(seen->pod)) {
    if (!container.init || container.sidecar()) continue;
    for (const auto* run : {&container.status->last, &container.status->terminated}) {
      if (!*run || (*run)->finished <= known_until) continue;
      const WallTime finished = *(*run)->finished;
      Add({.ns = seen->pod.meta.ns,
           .kind = workload.kind,
           .name = workload.name,
           .container = container.name(),
           .code = (*run)->exit_code,
           .at = std::min(finished, seen->now),
           .id = IdOf(seen->pod, container.name(), finished)});
    }
  }
}

void ExitLog::Add(Exit exit) {
  const std::lock_guard lock(mutex_);
  if (!ids_.insert(exit.id).second) return;
  exits_.push_back(std::move(exit));
  if (exits_.size() >= capacity_) Evict();
}

void ExitLog::Evict() {
  absl::flat_hash_map<std::string, size_t> lost;
  for (const auto& exit : exits_) ++lost[exit.ns];
  std::ranges::sort(exits_, std::greater{}, &Exit::at);
  KeepFairly(exits_, capacity_ - capacity_ / kEvictedPart - 1);
  ids_.clear();
  for (const auto& exit : exits_) {
    --lost[exit.ns];
    ids_.insert(exit.id);
  }
  // The last of a namespace is its oldest.
  for (auto exit = exits_.rbegin(); exit != exits_.rend(); ++exit) {
    if (std::exchange(lost[exit->ns], 0) > 0) exit->cut = true;
  }
}

void ExitLog::AddTo(ExitTally& tally) const {
  const std::lock_guard lock(mutex_);
  for (const auto& exit : exits_) tally.Add(exit);
}

std::vector<Exit> ExitLog::Take() {
  const std::lock_guard lock(mutex_);
  ids_.clear();
  return std::exchange(exits_, {});
}

bool ExitLog::empty() const {
  const std::lock_guard lock(mutex_);
  return exits_.empty();
}

}  // namespace podstall::history
