#include "wait/command.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "kube/sleep.h"
#include "wait/invocation.h"

namespace podstall::wait {
namespace {

constexpr Duration kPoll = 20ms;
// A process that waits for a device can outlast SIGKILL.
constexpr Duration kAfterKill = 5s;

std::atomic<pid_t> running_group = 0;
std::atomic<int> last_passed_on = 0, due_signal = 0;

// The Helm behind `ssh host helm ...` or `docker run helm:3 ...` shows only in these words.
bool WrapsWhatMustEndByItself(std::span<const std::string> argv) {
  for (; !argv.empty(); argv = argv.subspan(1)) {
    if (ReadInvocation(argv).MustEndByItself()) return true;
  }
  return false;
}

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

Command::Command(std::vector<std::string> argv, bool output_to_stderr, Observer observer)
    : terminal_(open("/dev/tty", O_RDWR | O_CLOEXEC)), argv_(argv), observer_(std::move(observer)) {
  // A script may die while Helm, its child, is still at work. Helm then becomes our child.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, exit statuses would be lost.
  std::signal(SIGTTOU, SIG_IGN);  // To write to the terminal while the command has it, and to take it back.
  last_passed_on = due_signal = 0;
  const bool had_terminal = terminal_ >= 0 && tcgetpgrp(terminal_) == getpgrp();
  if (const int error = Spawn(argv, output_to_stderr, terminal_, pid_); error != 0) {
    if (had_terminal) tcsetpgrp(terminal_, getpgrp());
    if (terminal_ >= 0) close(terminal_);
    throw Error(
        fmt::format("cannot run {}: {}", ShellQuote(argv.front()), std::generic_category().message(error)));
  }
  running_group = pid_;
  Supervise();
  supervisor_ = std::jthread([this](const std::stop_token& stop) {
    while (kube::Sleep(kPoll, stop)) Supervise();
  });
}

void Command::Supervise() {
  int signal = due_signal;
  auto processes = descendants_.Scan();
  // Without /proc, only the command's own words are known.
  if (siginfo_t ended{}; processes.empty() &&
                         waitid(P_PID, static_cast<id_t>(pid_), &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
                         ended.si_pid == 0)
    processes.push_back({pid_, getpid(), argv_});
  if (observer_.on_processes) observer_.on_processes(processes);
  if (observer_.on_passed_on && passed_on() != 0) observer_.on_passed_on();

  bool at_work = false, must_end_by_itself = false;
  std::set<pid_t> paused;
  for (const auto& process : processes) {
    must_end_by_itself = must_end_by_itself || WrapsWhatMustEndByItself(process.argv);
    const auto call = ReadInvocation(process.argv);
    if (!call.IsHelmAtWork()) continue;
    at_work = true;
    if (signal == 0) continue;
    const auto shell = std::ranges::find(processes, process.parent, &Process::pid);
    if (shell != processes.end() && shell->IsShell() && shell->SharesOutputWith(process)) {
      paused.insert(shell->pid);
      kill(shell->pid, SIGSTOP);
    }
    // Helm heeds the first that comes once it listens, and takes no notice of the others.
    if (!call.MustEndByItself()) {
      signalled_ = true;
      kill(process.pid, SIGINT);
    }
  }
  must_end_by_itself_ = must_end_by_itself;
  helm_at_work_ = at_work || must_end_by_itself;
  if (signal != 0 && !helm_at_work_) {
    if (!processes.empty()) signalled_ = true;
    kill(-pid_, signal);
    due_signal.compare_exchange_strong(signal, 0);
  }
  for (const pid_t shell : std::exchange(paused_, paused)) {
    if (!paused.contains(shell)) kill(shell, SIGCONT);
  }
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
    if (WIFEXITED(status)) end_ = {.status = WEXITSTATUS(status), .interrupted = signalled_};
    if (WIFSIGNALED(status)) end_ = {.signal = WTERMSIG(status), .interrupted = signalled_};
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
  asked_to_end_ |= passed_on() != 0;
  Reap();
  if (end_ && !asked_to_end_) Release();
  return end_;
}

void Command::Release() {
  running_group = 0;
  supervisor_ = {};
  for (const pid_t shell : paused_) kill(shell, SIGCONT);
  MoveTerminal(pid_, getpgrp());
}

bool Command::AwaitAll(Duration longest) {
  auto since = std::chrono::steady_clock::now();
  for (; Reap() || helm_at_work_; std::this_thread::sleep_for(kPoll)) {
    const auto now = std::chrono::steady_clock::now();
    if (due_signal != 0) since = now;
    if (now - since >= longest) return false;
  }
  return true;
}

Command::End Command::Interrupt(const Patience& patience) {
  Poll();
  if (running_group == 0) return *end_;
  kill(-pid_, SIGCONT);
  if (!std::exchange(asked_to_end_, true)) due_signal = SIGINT;
  if (!AwaitAll(patience.after_interrupt)) {
    due_signal = SIGTERM;
    if (!AwaitAll(patience.after_terminate)) {
      due_signal = SIGKILL;
      AwaitAll(kAfterKill);
    }
  }
  Release();
  if (!end_) end_ = {.signal = SIGKILL, .interrupted = true};
  return *end_;
}

bool Command::PassOn(int signal) {
  if (running_group == 0) return false;
  last_passed_on = signal;
  // Programs tidy up after SIGINT and SIGTERM, but seldom after a hang-up.
  due_signal = signal == SIGHUP ? SIGINT : signal;
  return true;
}

int Command::passed_on() const { return last_passed_on; }

}  // namespace podstall::wait
