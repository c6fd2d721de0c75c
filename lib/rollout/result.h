#pragma once

#include <memory>

#include "report/explanation.h"
#include "revisions/profile.h"
#include "rollout/command.h"

namespace podstall::rollout {

enum class Outcome : uint8_t { kRolledOut, kStalled, kSlower, kCommandFailed, kTimedOut, kInterrupted };

enum class Standing : uint8_t { kUnderWay, kRolledOut, kStalled, kFailed, kSlower, kDeleted };

struct WorkloadResult {
  model::ObjectRef object;
  std::string name;  // As the lines of progress have it.
  Standing standing = Standing::kUnderWay;
  std::string message;
  std::string cause;  // Empty unless something is known to hold it.
  std::optional<roots::Link> root;
  std::optional<revisions::Comparison>
      startup;  // With --max-slowdown, if there was a revision to compare with.
};

// One fault, which may hold up several workloads.
struct Diagnosis {
  std::string headline;
  std::vector<std::string> also_holds;  // The names of the other workloads with the same root.
  report::Item item;
  std::shared_ptr<const model::Snapshot> snapshot;  // What `item` points into.
};

// How a wait ended.
struct Result {
  Outcome outcome = Outcome::kRolledOut;
  int signal = 0;  // What interrupted the wait.
  std::string message;
  WallTime at;
  Duration took{};
  std::optional<Command::End> command;
  std::vector<WorkloadResult> workloads;
  std::vector<Diagnosis> diagnoses;
  std::vector<std::string> warnings;  // Checks that could not be made.
  std::vector<std::string> notes;     // What the diagnoses could not see.

  [[nodiscard]] int ExitCode() const;
};

// The output of -o json and of -o markdown. Neither holds the command's arguments, which may be secrets.
[[nodiscard]] std::string ToJson(const Result& result);
[[nodiscard]] std::string ToMarkdown(const Result& result);

}  // namespace podstall::rollout
