#include "wait/processes.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <unistd.h>

#include <set>
#include <sstream>

#include "base/file.h"
#include "base/text.h"

namespace podstall::wait {
namespace {

namespace fs = std::filesystem;

// Above the kernel's limit on arguments and variables.
constexpr size_t kMaxProcBytes = size_t{8} << 20;

// Empty for a process that has ended, as is the next.
std::string ReadProc(pid_t pid, std::string_view name) {
  try {
    return ReadFile(fmt::format("/proc/{}/{}", pid, name), kMaxProcBytes);
  } catch (const FileError&) {
    return "";
  }
}

fs::path ReadProcLink(pid_t pid, std::string_view name) {
  std::error_code gone;
  return fs::read_symlink(fmt::format("/proc/{}/{}", pid, name), gone);
}

std::vector<std::string> ReadProcWords(pid_t pid, std::string_view name) {
  std::vector<std::string> words = absl::StrSplit(ReadProc(pid, name), absl::ByChar('\0'));
  if (words.back().empty()) words.pop_back();
  return words;
}

// The file begins "PID (NAME) STATE PARENT", and NAME may hold any character.
pid_t ParentOf(pid_t pid) {
  const auto stat = ReadProc(pid, "stat");
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  char state = 0;
  pid_t parent = 0;
  fields >> state >> parent;
  return parent;
}

}  // namespace

std::string Process::Program() const { return fs::path(argv.front()).filename().string(); }

bool Process::IsShell() const { return OneOf(Program(), {"sh", "ash", "bash", "dash", "ksh", "zsh"}); }

kube::Environment Process::Environment() const {
  auto variables = ReadProcWords(pid, "environ");
  if (variables.empty()) return {};
  return {.variable = [variables = std::move(variables)](const char* name) -> std::string {
    const auto start = std::string(name) + "=";
    for (const auto& variable : variables) {
      if (variable.starts_with(start)) return variable.substr(start.size());
    }
    return "";
  }};
}

fs::path Process::Folder() const { return ReadProcLink(pid, "cwd"); }

bool Process::SharesOutputWith(const Process& other) const {
  const auto shares = [&](std::string_view name) {
    return ReadProcLink(pid, name) == ReadProcLink(other.pid, name);
  };
  return shares("fd/1") && shares("fd/2");
}

bool Descendants::Includes(pid_t pid) {
  const auto [place, is_new] = known_.try_emplace(pid, false);
  if (is_new) {
    const pid_t parent = ParentOf(pid);
    place->second = parent == getpid() || (parent > 0 && Includes(parent));
  }
  return place->second;
}

std::vector<Process> Descendants::Scan() {
  std::error_code error;
  if (fs::read_symlink("/proc/self", error) != std::to_string(getpid())) return {};
  std::set<pid_t> pids;
  for (fs::directory_iterator entry("/proc", error), end; !error && entry != end; entry.increment(error)) {
    if (const auto pid = ParseNumber<pid_t>(entry->path().filename().native())) pids.insert(*pid);
  }
  std::vector<Process> found;
  for (const pid_t pid : pids) {
    auto argv = Includes(pid) ? ReadProcWords(pid, "cmdline") : std::vector<std::string>{};
    if (!argv.empty()) found.push_back({pid, ParentOf(pid), std::move(argv)});
  }
  std::erase_if(known_, [&](const auto& each) { return !pids.contains(each.first); });
  return found;
}

}  // namespace podstall::wait
