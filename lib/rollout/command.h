#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace podstall::rollout {

// The user's deployment command. It runs as a shell runs a job: with this process's input, output and
// terminal, and in a process group of its own, so that an interrupt reaches the programs that it starts.
// There can be one at a time.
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

  // How long a command gets to end after SIGINT, and then after SIGTERM. Helm may be rolling back.
  struct Patience {
    Duration after_interrupt = 30s, after_terminate = 5min;
  };

  // Starts it. With `output_to_stderr`, standard output stays free for a report. Throws Error.
  Command(std::vector<std::string> argv, bool output_to_stderr);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command();

  // Empty while it runs.
  const std::optional<End>& Poll();

  // Sends SIGINT as Ctrl-C would, unless it has ended or had a signal passed on. Returns once the last of its
  // processes is gone.
  End Interrupt(const Patience& patience);

  // For a signal handler. Returns false if no command runs.
  static bool PassOn(int signal);
  // The last signal that was passed on to it, or 0.
  [[nodiscard]] int passed_on() const;

 private:
  // Collects those of its processes that have ended. Returns whether any is left.
  bool Reap();
  bool AwaitAll(Duration longest);
  // Takes back the terminal and the signals.
  void Release();
  void MoveTerminal(pid_t from, pid_t to) const;

  pid_t pid_ = 0;
  int terminal_ = -1;
  bool interrupted_ = false;
  std::optional<End> end_;
};

}  // namespace podstall::rollout
