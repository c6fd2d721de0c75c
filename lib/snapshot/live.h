#pragma once

#include "snapshot/lister.h"
#include "snapshot/target.h"

namespace podstall::snapshot {

// The part of a cluster that a command is about.
struct Scope {
  std::string ns;        // Empty for all.
  std::string selector;  // For Pods, in the syntax of -l.
  std::optional<Target> target;
};

struct Seen {
  model::Snapshot snapshot;        // Covers the scope, and may hold more.
  std::vector<std::string> notes;  // What could not be seen.
  std::string target_refusal;      // Set if the user may not read the workload that the scope names.
};

// Asks for what a diagnosis of `scope` needs, once. Throws RequestError if the server fails, or if the
// user may not read Pods. Those of one workload in one namespace are never packed.
[[nodiscard]] Seen Fetch(kube::Client& client, const Scope& scope, const std::stop_token& stop = {},
                         model::PodForm form = model::PodForm::kWhole);

// The same for the start-up times of `scope`: its Pods, their owners and Events.
[[nodiscard]] Seen FetchStartups(kube::Client& client, const Scope& scope, const std::stop_token& stop = {});

struct LogTail {
  std::string container;
  bool previous = false;  // Of the run before the current one.
  std::vector<std::string> lines;
  std::string problem;  // Why there is none to show.
};

// Enough for a stack trace's end, and little enough that the diagnosis stays on the screen.
inline constexpr size_t kLogLines = 15;

// The last lines of `log`, made printable. Secrets are masked, and so is each of `secrets`.
[[nodiscard]] std::vector<std::string> LastLines(std::string_view log,
                                                 std::span<const std::string> secrets = {});

// If the run that `previous` asks for has no log, the other one is tried. A failure is in the result.
[[nodiscard]] LogTail FetchLog(kube::Client& client, const model::Pod& pod, const std::string& container,
                               bool previous, const std::stop_token& stop = {});

}  // namespace podstall::snapshot
