#pragma once

#include <unordered_map>

#include "roots/edges.h"

namespace podstall::roots {

// Follows Stalls to their roots. It remembers each step, so it must not outlive the RootInput.
class Finder {
 public:
  explicit Finder(RootInput& input) : input_(input) {}

  // `start` must be one of the RootInput's.
  [[nodiscard]] Chain Find(const Stall& start);

 private:
  Chain Follow(const Stall& start);
  const Edges& From(const Stall& stall);
  bool Reaches(const Stall& start, const std::function<bool(const Stall&)>& test);
  const Edge* Choose(const Stall& from);

  RootInput& input_;
  std::unordered_map<const Stall*, Edges> edges_;
  std::unordered_map<const Stall*, const Edge*> chosen_;
  std::unordered_map<const Stall*, Links> links_;
};

// False if no rule leads anywhere from this finding, whatever the cluster holds.
[[nodiscard]] bool MayHaveRoot(const diagnosis::Finding& finding);
// Whether its fix may be a change to the Pod template.
[[nodiscard]] bool IsMendedInTemplate(const diagnosis::Finding& finding);
// Whether the DaemonSets on the Pod's node bear on it.
[[nodiscard]] bool MayBeHeldByAgent(const diagnosis::Finding& finding);

}  // namespace podstall::roots
