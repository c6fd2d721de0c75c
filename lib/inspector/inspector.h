#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>

#include "engine/engine.h"
#include "inspector/feed.h"
#include "inspector/log_book.h"
#include "inspector/scope.h"
#include "model/snapshot_index.h"

namespace podstall::inspector {

// Answers the commands' questions from an engine and its feed. It reads no clock. Its const methods are safe
// from any thread.
class Inspector {
 public:
  // Loads an engine from the feed, and has the feed fetch what the rules ask about, until they ask nothing
  // new. It can then answer about `scope`, or any part of that, as of `at`. Throws what the feed throws.
  // With `policy.reads_logs`, that includes logs.
  Inspector(std::shared_ptr<Feed> feed, Scope scope, engine::Policy policy, WallTime at,
            const LogOptions& log_options = {});
  Inspector(const Inspector&) = delete;

  // Judges again. It must follow any change of the feed, before the next question.
  void Update(WallTime at);

  // What is starting or stalled. A Pod that is asked for by name always gets an item. Throws Error if the
  // target is not there.
  [[nodiscard]] Explanation Find(const Scope& scope) const;
  // All that `explain` says: the same, with the Jobs and Pods that have failed, and the feed's notes.
  [[nodiscard]] Explanation Explain(const Scope& scope) const;

  // Adds the item's timeline, and the log of the container at fault where that bears on the cause.
  // `lines` is how many of those the user has asked for.
  void AddDetails(Item& item, std::optional<size_t> lines = {}) const;
  // Gives each item whose stall began with a rollout what that changed. It goes after AddDetails, since a log
  // can point to the change. Returns notes on what could not be seen.
  std::vector<std::string> AddChanges(std::span<Item> items, revisions::Values values) const;

  void ForEachPod(const Scope& scope, const std::function<void(const model::SharedPod&)>& visit) const;
  [[nodiscard]] std::vector<model::SharedPod> PodsOf(const model::ObjectRef& workload_or_pod) const;
  // These give null for one that is not there.
  [[nodiscard]] const model::Workload* FindWorkload(const model::ObjectRef& object) const;
  [[nodiscard]] model::SharedPod FindPod(const model::ObjectRef& object) const;
  // The limits of an object with these labels and annotations.
  [[nodiscard]] engine::ObjectLimits LimitsOf(const model::Meta& meta) const;

  [[nodiscard]] const Feed& feed() const { return *feed_; }
  [[nodiscard]] const model::Snapshot& snapshot() const { return feed_->snapshot(); }
  [[nodiscard]] const model::SnapshotIndex& index() const { return *index_; }
  [[nodiscard]] const model::Owners& owners() const { return index_->owners(); }
  [[nodiscard]] const engine::Engine& engine() const { return *engine_; }
  [[nodiscard]] const LogBook& logs() const { return logs_; }
  [[nodiscard]] const Scope& scope() const { return scope_; }
  [[nodiscard]] const engine::Policy& policy() const { return policy_; }
  [[nodiscard]] WallTime at() const { return at_; }

 private:
  void IndexObjects();
  void IndexReports();
  [[nodiscard]] engine::Filter EngineFilter() const;
  // Returns whether the engine has learned of any.
  bool ReadLogs(std::vector<state::LogRequest> requests, const LogOptions& options);
  [[nodiscard]] std::optional<LogTail> LogOf(const Item& item, std::optional<size_t> lines) const;
  // Find, but for its check of the target and the items' top owners.
  [[nodiscard]] Explanation Gather(const Scope& scope) const;
  void RequireFound(const Explanation& explanation, const Scope& scope) const;
  // The places of the reports that the scope may take other than through their Pods.
  [[nodiscard]] std::vector<size_t> ReportsNear(const Scope& scope) const;
  // The objects behind a report that is not about a Pod. Null if they are not there.
  [[nodiscard]] const model::CustomResource* ResourceOf(const engine::Report& report) const;
  [[nodiscard]] const model::Workload* CreatorOf(const engine::Report& report) const;
  [[nodiscard]] const engine::Report* ReportOn(const model::PodTag& pod) const;
  [[nodiscard]] bool Takes(const ScopeFilter& filter, const engine::Report& about_workload) const;
  void AddNamedPod(const model::SharedPod& pod, Explanation& explanation) const;

  const std::shared_ptr<Feed> feed_;
  const Scope scope_;
  const engine::Policy policy_;
  const Duration log_time_limit_;
  WallTime at_;
  LogBook logs_;
  std::unique_ptr<engine::Engine> engine_;
  std::vector<engine::Report> reports_;  // By namespace, kind and name.

  // These point into the feed's snapshot and the reports.
  std::unique_ptr<const model::SnapshotIndex> index_;
  absl::flat_hash_map<std::string_view, const model::Workload*> workloads_by_uid_;
  // Under every name by which a target may take them, and without a namespace.
  std::optional<model::NameTable> pods_by_name_, reports_by_name_;
};

}  // namespace podstall::inspector
