#include "shared.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/error.h"
#include "config/config.h"

namespace podstall::cmd {

engine::Policy LoadPolicy(const std::string& config_file, std::optional<Duration> stall_after) {
  auto policy = config_file.empty() ? engine::Policy{} : config::Load(config_file).policy;
  policy.stall_after = stall_after;
  return policy;
}

void Print(std::string_view text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (!written && errno != EPIPE) throw Error("standard output: " + std::generic_category().message(errno));
}

}  // namespace podstall::cmd
