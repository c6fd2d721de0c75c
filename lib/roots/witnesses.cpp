#include <absl/strings/str_split.h>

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

bool WasPassed(RootInput& input, const Stall& from, WallTime since, std::string_view word,
               const PassageTest& fits) {
  const auto& by_word = input.Index<Witness>(from.ns, [&](auto& index) {
    for (const auto& witness : input.PassagesIn(from.ns)) {
      index.Add(state::KeyOf(""), witness);
      for (const auto& call : witness.progress->passage->hosts) {
        for (const auto its : absl::StrSplit(call.name, '.'))
          index.Add(state::KeyOf({its.data(), its.size()}), witness);
      }
    }
  });
  return std::ranges::any_of(by_word.Under(state::KeyOf(word)), [&](const Witness* witness) {
    const auto& passage = witness->progress->passage;
    return passage->at >= since && std::ranges::any_of(passage->hosts, [&](const dependencies::Wait& call) {
             return fits(passage->labels, call);
           });
  });
}

}  // namespace podstall::roots
