#pragma once

#include <nlohmann/json_fwd.hpp>

#include "model/pod.h"

// Healing acts after a failure, so it helps only a Pod whose work is tried again. Pure.
namespace podstall::webhook {

// The Job that controls the Pod, or null.
[[nodiscard]] const model::Owner* JobOf(const model::Meta& pod);

// Whether it is certain that an init container's failure would not be the end of the Pod's work. `job` is the
// object that JobOf names, or null if there is none or it cannot be read.
[[nodiscard]] bool GetsAnotherAttempt(const model::Pod& pod, const nlohmann::json& whole_pod,
                                      const nlohmann::json& job);

}  // namespace podstall::webhook
