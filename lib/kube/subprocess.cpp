#include "kube/subprocess.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

namespace podstall::kube {
namespace {

constexpr size_t kMaxOutputBytes = size_t{1} << 20;
// How soon a stop request or the program's end is noticed.
constexpr int kPollMilliseconds = 10;

// Carries one output of the child.
class Pipe {
 public:
  Pipe() {
    if (pipe2(ends_.data(), O_CLOEXEC) == 0) fcntl(ends_[0], F_SETFL, O_NONBLOCK);
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    for (const int end : ends_) {
      if (end >= 0) close(end);
    }
  }

  [[nodiscard]] int write_end() const { return ends_[1]; }
  [[nodiscard]] pollfd Readable() const { return {.fd = ends_[0], .events = POLLIN}; }

  // Appends what has arrived, without waiting for more.
  void Drain(std::string& text) const {
    std::array<char, 4096> block{};
    while (text.size() <= kMaxOutputBytes) {
      const ssize_t count = read(ends_[0], block.data(), block.size());
      if (count <= 0) return;
      text.append(block.data(), static_cast<size_t>(count));
    }
  }

 private:
  std::array<int, 2> ends_{-1, -1};
};

std::vector<std::string> MergedEnvironment(const std::vector<std::string>& overrides) {
  std::vector<std::string> merged;
  for (char** entry = environ; *entry != nullptr; ++entry) merged.emplace_back(*entry);
  for (const std::string& entry : overrides) {
    const std::string name = entry.substr(0, entry.find('=') + 1);
    std::erase_if(merged, [&](const std::string& other) { return other.starts_with(name); });
    merged.push_back(entry);
  }
  return merged;
}

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// Returns an errno, or 0.
int Spawn(const Command& command, const Pipe& out, const Pipe& err, bool own_group, pid_t& child) {
  if (out.write_end() < 0 || err.write_end() < 0) return EMFILE;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (!command.share_stdin) posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, out.write_end(), STDOUT_FILENO);
  if (isatty(STDERR_FILENO) == 0) posix_spawn_file_actions_adddup2(&files, err.write_end(), STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  // The child would otherwise inherit the signals that this process blocks or ignores.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, static_cast<short>(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                           (own_group ? POSIX_SPAWN_SETPGROUP : 0)));

  const std::vector<std::string> environment = MergedEnvironment(command.env);
  const int error = posix_spawnp(&child, command.argv.front().c_str(), &files, &attributes,
                                 Pointers(command.argv).data(), Pointers(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

std::string DescribeExit(int status) {
  if (WIFSIGNALED(status)) return fmt::format("was killed by signal {}", WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? "" : fmt::format("exited with status {}", WEXITSTATUS(status));
}

}  // namespace

CommandResult RunCommand(const Command& command, const std::stop_token& stop) {
  const Pipe out;
  const Pipe err;
  // A group of its own lets us kill the program's children too, but would cut it off from the terminal.
  const bool own_group = isatty(STDIN_FILENO) == 0 && isatty(STDERR_FILENO) == 0;
  pid_t child = 0;
  if (const int error = Spawn(command, out, err, own_group, child); error != 0) {
    return {.not_found = error == ENOENT,
            .problem = "cannot be run: " + std::generic_category().message(error)};
  }

  CommandResult result;
  const auto deadline = std::chrono::steady_clock::now() + command.timeout;
  // Wait for the exit, not for the pipes to close: a browser that the program starts keeps them open.
  while (result.problem.empty()) {
    std::array outputs{out.Readable(), err.Readable()};
    poll(outputs.data(), outputs.size(), kPollMilliseconds);
    int status = 0;
    const bool ended = waitpid(child, &status, WNOHANG) != 0;
    out.Drain(result.out);
    err.Drain(result.err);
    if (ended) {
      result.problem = DescribeExit(status);
      return result;
    }
    if (result.out.size() > kMaxOutputBytes || result.err.size() > kMaxOutputBytes) {
      result.problem = "printed more than 1 MiB";
    } else if (std::chrono::steady_clock::now() >= deadline) {
      result.problem = "did not finish in " + FormatDuration(command.timeout);
    } else if (stop.stop_requested()) {
      result.problem = "was stopped";
    }
  }
  kill(own_group ? -child : child, SIGKILL);
  waitpid(child, nullptr, 0);
  return result;
}

}  // namespace podstall::kube
