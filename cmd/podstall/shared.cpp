#include "shared.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "base/error.h"
#include "base/text.h"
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

void SeparateTarget(std::vector<std::string>& files, std::vector<std::string>& target) {
  const auto is_file = [](const std::string& word) {
    std::error_code unreadable;
    return word == "-" || word.starts_with('/') || word.starts_with('.') ||
           OneOf(std::filesystem::path(word).extension().string(),
                 {".json", ".yaml", ".yml", ".txt", ".gz"}) ||
           std::filesystem::exists(word, unreadable);
  };
  if (!target.empty()) return;
  while (files.size() > 1 && !is_file(files.back())) {
    target.insert(target.begin(), files.back());
    files.pop_back();
  }
}

}  // namespace podstall::cmd
