#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <memory>

#include "engine/engine.h"
#include "inspector/feed.h"
#include "inspector/scope.h"

namespace podstall::inspector {

class LogBook;

// Which logs an inspector reads for the rules, if its policy has `reads_logs`.
struct LogOptions {
  std::vector<Scope> parts;  // Of the inspector's scope. Empty for all of it.
  // The first item of a target will be shown in full, so no alike Pod's log stands in for its own.
  bool shows_first = false;
  size_t lines = kube::kLogTailLines;
  Duration time_limit = 5s;  // For all of them.
  std::stop_token stop;
  const LogBook* earlier = nullptr;  // The runs that it has read and that have ended are not fetched again.
};

// The logs that one inspector has read.
class LogBook {
 public:
  struct Entry {
    kube::PodLog log;
    logs::Run run = logs::Run::kEnded;
    logs::Reading reading;
    bool has_text = true;  // Only the first few keep theirs, since only those are likely to be shown.
  };
  struct Want {
    state::LogRequest request;
    model::SharedPod pod;
    bool own = false;  // An alike Pod's log does not do.
  };

  // Fetches side by side those that it lacks, the first first, and tells the engine what they say. Returns
  // false if there were none.
  bool Answer(std::vector<Want> wants, const Feed& feed, const logs::Reader& reader,
              const LogOptions& options, engine::Engine& engine, WallTime now);
  // Tells the same to an engine that has been loaded anew.
  void Repeat(engine::Engine& engine, WallTime now) const;

  // Null unless it has been fetched.
  [[nodiscard]] std::shared_ptr<const Entry> Find(const kube::LogQuery& query) const;
  // Why the rules got no log of this Pod or an alike one, or "".
  [[nodiscard]] std::string ProblemOf(const std::string& ns, const std::string& pod) const;

 private:
  using SharedEntry = std::shared_ptr<const Entry>;

  std::vector<SharedEntry> FetchAll(std::span<const Want> wants, const Feed& feed, const logs::Reader& reader,
                                    const LogOptions& options);

  absl::flat_hash_map<state::Key, SharedEntry> by_run_;
  absl::flat_hash_map<state::Key, SharedEntry> by_alike_;  // One that could be had, if any could.
  absl::flat_hash_map<state::Key, state::Key> alike_of_pod_;
  absl::flat_hash_set<state::Key> fetched_;  // By LogRequest::own.
  std::vector<std::pair<state::LogRequest, SharedEntry>> answers_;
  Duration spent_{};
};

}  // namespace podstall::inspector
