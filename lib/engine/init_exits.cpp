#include "engine/init_exits.h"

#include <algorithm>

#include "diagnosis/containers.h"

namespace podstall::engine {
namespace {

// Some operators give each Pod's init containers new names.
constexpr size_t kMaxInitContainers = 32;
constexpr size_t kMaxExitCodes = 16;

// Null if the workload has too many init containers.
InitRuns* RunsOf(std::vector<InitRuns>& inits, const std::string& container) {
  const auto known = std::ranges::find(inits, container, &InitRuns::container);
  if (known != inits.end()) return &*known;
  if (inits.size() == kMaxInitContainers) return nullptr;
  inits.push_back({container});
  return &inits.back();
}

}  // namespace

void CountExits(std::vector<InitRuns>& inits, CountedExits& counted_exits, const model::Pod& pod,
                MaybeTime counted_until) {
  for (const auto& container : diagnosis::ContainerViews(pod)) {
    if (!container.init) break;
    auto* runs = container.sidecar() ? nullptr : RunsOf(inits, container.name());
    if (runs == nullptr) continue;
    for (const auto* run : {&container.status->last, &container.status->terminated}) {
      if (!*run || !(*run)->finished) continue;
      const auto& exit = **run;
      auto code = std::ranges::find(runs->exits, exit.exit_code, &std::pair<int32_t, uint64_t>::first);
      if (code == runs->exits.end()) {
        if (runs->exits.size() == kMaxExitCodes) continue;
        code = runs->exits.insert(code, {exit.exit_code, 0});
      }
      auto counted =
          std::ranges::find(counted_exits, container.name(), &std::pair<std::string, WallTime>::first);
      if (counted == counted_exits.end()) {
        counted = counted_exits.insert(counted, {container.name(), counted_until.value_or(WallTime{})});
      }
      if (*exit.finished <= counted->second) continue;
      counted->second = *exit.finished;
      ++code->second;
      ++runs->runs;
      runs->time += diagnosis::Length(exit);
    }
  }
}

}  // namespace podstall::engine
