#pragma once

#include <memory>

#include "roots/chain.h"
#include "roots/scene.h"

namespace podstall::roots {

// Follows Stalls to their roots. It remembers each step, so it must not outlive the Scene.
class Finder {
 public:
  explicit Finder(Scene& scene);
  ~Finder();
  Finder(const Finder&) = delete;

  // `stall` must be one of the Scene's.
  [[nodiscard]] Chain Find(const Stall& stall);

 private:
  class Graph;
  std::unique_ptr<Graph> graph_;
};

// False if no rule leads anywhere from this finding, whatever the cluster holds.
[[nodiscard]] bool MayHaveRoot(const diagnosis::Finding& finding);
// Whether the DaemonSets on the Pod's node bear on it.
[[nodiscard]] bool MayBeHeldByAgent(const diagnosis::Finding& finding);

}  // namespace podstall::roots
