#pragma once

#include "snapshot/input.h"

namespace podstall::snapshot {

[[nodiscard]] bool IsGzip(Input& input);

// What `input` unpacks to, or itself if it is not gzipped. Reading that throws Error if the data is damaged,
// cut off, or gives more than `max_bytes`.
[[nodiscard]] Input Unpacked(Input input, size_t max_bytes);

}  // namespace podstall::snapshot
