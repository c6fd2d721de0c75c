#pragma once

#include "config/config.h"
#include "config/node.h"

namespace podstall::config {

// Refuses a page that others could reach without a choice of who may.
[[nodiscard]] Ui ReadUi(const Node& node);

}  // namespace podstall::config
