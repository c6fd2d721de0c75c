#pragma once

#include <nlohmann/json_fwd.hpp>

#include "model/workload.h"

namespace podstall::revisions {

// The Pod template of a revision. One from JSON, as the commands ask for it, is kept whole. One from
// protobuf, as a watch brings it, is kept as a hash for each field, in a tenth of its size: with the names of
// containers and variables, and the images, but no other value.
class PodTemplate {
 public:
  PodTemplate() = default;
  // From a PodTemplateSpec, or a ControllerRevision's patch. It is empty if that is malformed protobuf.
  explicit PodTemplate(const model::Encoded& encoded);

  [[nodiscard]] bool empty() const { return kept_.bytes.empty(); }
  // A PodTemplateSpec for Diff, in which hashes stand for the values that were not kept.
  [[nodiscard]] nlohmann::json Fields() const;

 private:
  model::Encoded kept_;
};

}  // namespace podstall::revisions
