#pragma once

#include <string_view>

#include "engine/report.h"

namespace podstall::controller {

// Logs a line about a stall, at level info. In JSON, what the report names is in fields of its own.
void LogStall(const engine::Report& report, std::string_view message);

}  // namespace podstall::controller
