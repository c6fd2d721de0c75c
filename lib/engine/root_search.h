#pragma once

#include "engine/groups.h"
#include "roots/dependencies.h"

namespace podstall::engine {

// Stands for which Pods have a node, and what they take there.
[[nodiscard]] inline Key OccupantsKey() { return state::KeyOf("", "Pod", "occupants"); }
// Stands for the Progress of all groups.
[[nodiscard]] inline Key WitnessesKey() { return state::KeyOf("", "Pod", "witnesses"); }

// Whether it is a crash loop past its limit, which only a dependency can excuse.
[[nodiscard]] inline bool AsksForReprieve(const roots::Stall& stall) { return stall.loop && stall.loop->due; }
// Equal for Stalls that are alike, of which one example is searched from.
[[nodiscard]] Key LikenessOf(const roots::Stall& stall);
// The least is the example. Every process picks the same, and it seldom has to be replaced.
[[nodiscard]] size_t RankOf(const roots::Stall& stall);

// One search for roots and dependencies among some Stalls. Nothing may change while it lives.
struct RootSearch {
  RootSearch(const Groups& groups, const state::ClusterView& view, std::vector<const roots::Stall*> stalls,
             bool all_pods, WallTime now);
  RootSearch(const RootSearch&) = delete;

  [[nodiscard]] size_t work() const { return input.work() + dependencies.work(); }

  std::vector<Key> read;  // The keys of what it has read of the groups.
  roots::RootInput input;
  roots::Finder finder{input};
  roots::Dependencies dependencies;
};

}  // namespace podstall::engine
