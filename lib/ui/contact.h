#pragma once

#include <span>

#include "ui/source.h"
#include "watch/watches.h"

namespace podstall::ui {

// Sets the state, since, problem and missing of `status`. `current_at` is when the engine was last up to
// date.
void DescribeContact(std::span<const watch::WatchStatus> watches, MaybeTime current_at, Status& status);

}  // namespace podstall::ui
