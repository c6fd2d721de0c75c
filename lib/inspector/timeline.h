#pragma once

#include <span>

#include "diagnosis/evidence.h"
#include "model/event.h"
#include "model/pod.h"
#include "revisions/steps.h"

namespace podstall::inspector {

// One condition or container on a Pod's way to Ready.
struct Step {
  enum class State : uint8_t {
    kDone,
    kCurrent,  // The Pod is here, or stopped here.
    kAhead,
  };

  std::string name;
  State state = State::kAhead;
  MaybeTime reached;  // Where the status records it.
  // From the step before to `reached`, or to now for the current one. Absent where the status cannot
  // tell, as after a restart, which overwrites the first times.
  std::optional<Duration> took;
  std::string detail;
  std::vector<revisions::Step> parts;  // The steps of a start-up whose times `took` covers.
};

// The five conditions, with the init containers and the app containers at their places among them.
// `events` may be about any objects.
[[nodiscard]] std::vector<Step> TimelineSteps(const model::Pod& pod, std::span<const model::Event> events,
                                              WallTime now);
// The same from what an engine keeps of Events, which lacks the length of pulls.
[[nodiscard]] std::vector<Step> TimelineSteps(const model::Pod& pod, const diagnosis::Evidence& evidence,
                                              WallTime now);

}  // namespace podstall::inspector
