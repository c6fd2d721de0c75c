#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "base/time.h"
#include "wait/processes.h"

namespace podstall::wait {

// The user's deployment command. It runs as a shell runs a job: with this process's input, output and
// terminal, and in a process group of its own, so that an interrupt reaches the programs that it starts.
// There can be one at a time.
//
// No signal goes to the group while a Helm is at work in it. Helm would die of a broken pipe if a program
// that reads its output ended first, and a wrapper may pass the signal on. So a Helm that can be interrupted
// is, on its own; any other ends by itself; and only then is the signal sent.
class Command {
 public:
  struct End {
    int status = 0;
    int signal = 0;  // What killed it, or 0.
    bool interrupted = false;

    [[nodiscard]] bool ok() const { return status == 0 && signal == 0; }
    // "exited with status 3".
    [[nodiscard]] std::string Text() const;
  };

  // How long a command gets to end after SIGINT, and then after SIGTERM.
  struct Patience {
    Duration after_interrupt = 30s, after_terminate = 5min;
  };

  // Both are called on a thread of its own.
  struct Observer {
    std::function<void(std::span<const Process>)> on_processes;  // Many times a second.
    std::function<void()> on_passed_on;
  };

  // Starts it. With `output_to_stderr`, standard output stays free for a report. Throws Error.
  Command(std::vector<std::string> argv, bool output_to_stderr, Observer observer = {});
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command();

  // Empty while it runs.
  const std::optional<End>& Poll();

  // Sends SIGINT as Ctrl-C would, unless it has ended or had a signal passed on. Returns once the last of its
  // processes is gone.
  End Interrupt(const Patience& patience);

  // Whether it runs a Helm that an interrupt would have to wait for.
  [[nodiscard]] bool MustEndByItself() const { return must_end_by_itself_; }

  // For a signal handler. Returns false if no command runs.
  static bool PassOn(int signal);
  // The last signal that was passed on to it, or 0.
  [[nodiscard]] int passed_on() const;

 private:
  // Collects those of its processes that have ended. Returns whether any is left.
  bool Reap();
  // `longest` counts from when the signal that is due has been sent.
  bool AwaitAll(Duration longest);
  // Relists at its processes, and sends the signal that is due as soon as that is safe.
  void Supervise();
  // Takes back the terminal and the signals.
  void Release();
  void MoveTerminal(pid_t from, pid_t to) const;

  pid_t pid_ = 0;
  int terminal_ = -1;
  bool asked_to_end_ = false;
  std::optional<End> end_;

  const std::vector<std::string> argv_;
  const Observer observer_;
  Descendants descendants_;
  std::set<pid_t> paused_;  // Shells that must not go on to their next command when Helm ends.
  std::atomic<bool> signalled_ = false, helm_at_work_ = false, must_end_by_itself_ = false;
  std::jthread supervisor_;  // Last, so that it ends before what it uses.
};

}  // namespace podstall::wait
