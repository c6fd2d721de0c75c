#pragma once

#include <string_view>

#include "engine/policy.h"

// What the commands for people and pipelines have in common.
namespace podstall::cmd {

// The limits and patterns of --config, if it was given, under those of --stall-after.
[[nodiscard]] engine::Policy LoadPolicy(const std::string& config_file, std::optional<Duration> stall_after);

// -f takes several files, so it also takes the name in `explain -f dump.json web`.
void SeparateTarget(std::vector<std::string>& files, std::vector<std::string>& target);

// Writes to standard output at once. Throws Error if that fails, unless the reader has only left early.
void Print(std::string_view text);

}  // namespace podstall::cmd
