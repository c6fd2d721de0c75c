#pragma once

#include "engine/annotations.h"
#include "engine/report.h"

namespace podstall::engine {

// Receives what an Engine concludes, on the Engine's thread. No call may block or call back.
class Output {
 public:
  virtual ~Output() = default;

  // A stall began, or its cause changed.
  virtual void Stalled(const Report& /*report*/) {}
  // `report` is of the stall that ended.
  virtual void Recovered(const Report& /*report*/) {}
  // The Pod should have these annotations, and does not. Only the report's identity is set.
  virtual void Annotate(const Report& /*pod*/, const StallAnnotations& /*annotations*/) {}
  // The Pod that was to be annotated is gone.
  virtual void Gone(const std::string& /*ns*/, const std::string& /*uid*/) {}

  virtual void StageLeft(diagnosis::Stage /*stage*/, Duration /*spent*/) {}
  virtual void FirstReady(Duration /*since_creation*/) {}

  // An annotation that podstall reads is malformed.
  virtual void Problem(const std::string& /*what*/) {}
};

}  // namespace podstall::engine
