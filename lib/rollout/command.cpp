#include "rollout/command.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace podstall::rollout {
namespace {

constexpr Duration kPoll = 20ms;
// A process that waits for a device can outlast SIGKILL.
constexpr Duration kAfterKill = 5s;

std::atomic<pid_t> running_group = 0;
std::atomic<int> last_passed_on = 0;

// Returns an errno, or 0.
int Spawn(std::vector<std::string>& argv, bool output_to_stderr, int terminal, pid_t& child) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (terminal >= 0 && tcgetpgrp(terminal) == getpgrp())
    posix_spawn_file_actions_addtcsetpgrp_np(&files, terminal);
  if (output_to_stderr) posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE, SIGTTOU}) sigaddset(&signals, signal);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  std::vector<char*> words;
  for (auto& word : argv) words.push_back(word.data());
  words.push_back(nullptr);
  const int error = posix_spawnp(&child, words.front(), &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

std::string Command::End::Text() const {
  return signal != 0 ? fmt::format("was killed by signal {}", signal)
                     : fmt::format("exited with status {}", status);
}

Command::Command(std::vector<std::string> argv, bool output_to_stderr)
    : terminal_(open("/dev/tty", O_RDWR | O_CLOEXEC)) {
  // A script may die of the interrupt while Helm, its child, still tidies up. Helm then becomes our child.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, exit statuses would be lost.
  std::signal(SIGTTOU, SIG_IGN);  // To write to the terminal while the command has it, and to take it back.
  last_passed_on = 0;
  const bool had_terminal = terminal_ >= 0 && tcgetpgrp(terminal_) == getpgrp();
  if (const int error = Spawn(argv, output_to_stderr, terminal_, pid_); error != 0) {
    if (had_terminal) tcsetpgrp(terminal_, getpgrp());
    if (terminal_ >= 0) close(terminal_);
    throw Error(
        fmt::format("cannot run {}: {}", ShellQuote(argv.front()), std::generic_category().message(error)));
  }
  running_group = pid_;
}

Command::~Command() {
  Interrupt({});
  if (terminal_ >= 0) close(terminal_);
}

void Command::MoveTerminal(pid_t from, pid_t to) const {
  if (terminal_ >= 0 && tcgetpgrp(terminal_) == from) tcsetpgrp(terminal_, to);
}

bool Command::Reap() {
  int status = 0;
  pid_t child = 0;
  while ((child = waitpid(-pid_, &status, WNOHANG | WUNTRACED)) > 0) {
    if (child != pid_) continue;
    if (WIFEXITED(status)) end_ = {.status = WEXITSTATUS(status), .interrupted = interrupted_};
    if (WIFSIGNALED(status)) end_ = {.signal = WTERMSIG(status), .interrupted = interrupted_};
    if (WIFSTOPPED(status) && WSTOPSIG(status) != SIGSTOP && terminal_ >= 0) {
      // Ctrl-Z has stopped the command. The user's shell waits for this job, so it stops too, until `fg`.
      MoveTerminal(pid_, getpgrp());
      kill(0, SIGTSTP);
      MoveTerminal(getpgrp(), pid_);
      kill(-pid_, SIGCONT);
    }
  }
  return child == 0;
}

const std::optional<Command::End>& Command::Poll() {
  if (end_) return end_;
  interrupted_ |= passed_on() != 0;
  Reap();
  if (end_ && !interrupted_) Release();
  return end_;
}

void Command::Release() {
  running_group = 0;
  MoveTerminal(pid_, getpgrp());
}

bool Command::AwaitAll(Duration longest) {
  const auto give_up = std::chrono::steady_clock::now() + longest;
  for (; Reap(); std::this_thread::sleep_for(kPoll)) {
    if (std::chrono::steady_clock::now() >= give_up) return false;
  }
  return true;
}

Command::End Command::Interrupt(const Patience& patience) {
  Poll();
  if (running_group == 0) return *end_;
  if (!std::exchange(interrupted_, true)) kill(-pid_, SIGINT);
  kill(-pid_, SIGCONT);
  if (!AwaitAll(patience.after_interrupt)) {
    kill(-pid_, SIGTERM);
    if (!AwaitAll(patience.after_terminate)) {
      kill(-pid_, SIGKILL);
      AwaitAll(kAfterKill);
    }
  }
  Release();
  if (!end_) end_ = {.signal = SIGKILL, .interrupted = true};
  return *end_;
}

bool Command::PassOn(int signal) {
  const pid_t group = running_group;
  if (group == 0) return false;
  last_passed_on = signal;
  // Helm tidies up after SIGINT and SIGTERM, but not after a hang-up.
  kill(-group, signal == SIGHUP ? SIGINT : signal);
  return true;
}

int Command::passed_on() const { return last_passed_on; }

}  // namespace podstall::rollout
