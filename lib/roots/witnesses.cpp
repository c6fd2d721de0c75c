#include "roots/edges.h"

namespace podstall::roots {

bool HasReadySibling(RootInput& input, const Stall& from, WallTime since, bool same_template) {
  // A container without a readiness probe is Ready until it first crashes.
  constexpr Duration kSteady = 1min;
  const auto own = TemplateOf(from.footprint.owner.kind, from.footprint.owner.name, from.footprint.labels);
  return std::ranges::any_of(input.WitnessesOf(from.ns, from.workload), [&](const Witness& witness) {
    const auto& progress = *witness.progress;
    return progress.ready >= since && (!same_template || progress.ready_template == own) &&
           input.HasCome(*progress.ready + kSteady);
  });
}

bool WasPassed(RootInput& input, const Stall& from, WallTime since, const PassageTest& fits) {
  return std::ranges::any_of(input.PassagesIn(from.ns), [&](const Witness& witness) {
    const auto& passage = witness.progress->passage;
    return passage->at >= since && std::ranges::any_of(passage->hosts, [&](const dependencies::Wait& call) {
             return fits(passage->labels, call);
           });
  });
}

}  // namespace podstall::roots
