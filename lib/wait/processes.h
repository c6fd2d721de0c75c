#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "kube/cluster_config.h"

namespace podstall::wait {

// A running program, as /proc shows it.
struct Process {
  pid_t pid = 0, parent = 0;
  std::vector<std::string> argv;  // Never empty.

  // The first word, without its folder.
  [[nodiscard]] std::string Program() const;
  [[nodiscard]] bool IsShell() const;
  // Where these two cannot be read, they are this process's own.
  [[nodiscard]] kube::Environment Environment() const;
  [[nodiscard]] std::filesystem::path Folder() const;
  // Whether its output and errors go where those of `other` do.
  [[nodiscard]] bool SharesOutputWith(const Process& other) const;
};

// Finds what this process has started, directly or not. A script shows only so what it runs.
class Descendants {
 public:
  // Those that run now. Empty without a /proc of this PID namespace.
  [[nodiscard]] std::vector<Process> Scan();

 private:
  bool Includes(pid_t pid);

  std::map<pid_t, bool> known_;  // Whether each process of the last scan is one of them.
};

}  // namespace podstall::wait
