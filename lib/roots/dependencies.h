#pragma once

#include <unordered_map>

#include "roots/finder.h"
#include "roots/providers.h"

namespace podstall::roots {

// Finds the dependencies that may excuse a crash loop. It remembers each step, so it must not outlive the
// RootInput.
class Dependencies {
 public:
  Dependencies(RootInput& input, Finder& finder, ListReady ready)
      : input_(input), finder_(finder), ready_(std::move(ready)) {}

  // Empty if nothing that `stall` waits for is on its way, or if something that it needs is broken.
  [[nodiscard]] std::vector<Awaited> Of(const Stall& stall);
  // As RootInput::work.
  [[nodiscard]] size_t work() const { return work_; }

 private:
  // A Stall that is neither broken nor starting, such as one that has lost its readiness, excuses nothing.
  struct Outlook {
    bool broken = false;
    std::vector<Awaited> awaited;
    MaybeTime starting_until;
  };

  // Each step of `path_` from `calls_from` on is a call.
  Outlook Follow(const Stall& stall, size_t calls_from);
  // Returns false if the provider is broken.
  bool Add(const Provider& provider, size_t calls_from, std::vector<Awaited>& awaited);

  RootInput& input_;
  Finder& finder_;
  ListReady ready_;
  std::unordered_map<const Stall*, std::vector<Provider>> providers_;
  size_t work_ = 0;
  // Of the search that is under way.
  std::vector<const Stall*> path_;
  std::unordered_map<const Stall*, Outlook> outlooks_;
};

}  // namespace podstall::roots
