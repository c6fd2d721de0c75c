#pragma once

#include <string_view>

#include "commands.h"
#include "engine/policy.h"
#include "inspector/inspector.h"
#include "inspector/list_feed.h"
#include "inspector/startups.h"

// What the commands for people and pipelines have in common.
namespace podstall::cmd {

// The limits and patterns of --config, if it was given, under those of --stall-after.
[[nodiscard]] engine::Policy LoadPolicy(const std::string& config_file, std::optional<Duration> stall_after);

// What a command reads: the files of -f, or else the cluster.
class Input {
 public:
  // Throws Error for a bad target, file or kubeconfig.
  Input(const ClusterFlags& flags, std::vector<std::string> files, std::vector<std::string> target);

  [[nodiscard]] const inspector::Scope& scope() const { return scope_; }
  // Null for files.
  [[nodiscard]] inspector::Cluster* cluster() { return cluster_ ? &*cluster_ : nullptr; }
  [[nodiscard]] files::Saved ReadFiles() const;
  // It must not outlive the Input. This resolves the scope's target.
  [[nodiscard]] inspector::Inspector Inspect(const engine::Policy& policy, MaybeTime at,
                                             const inspector::LogOptions& logs = {});
  // Whether Inspect had to skip a part of the files.
  [[nodiscard]] bool has_skipped() const { return has_skipped_; }

 private:
  void Aim(inspector::Target target);
  [[nodiscard]] std::shared_ptr<inspector::ListFeed> List();

  std::vector<std::string> files_;
  inspector::Scope scope_;
  std::optional<kube::Client> client_;
  std::optional<inspector::LiveCluster> cluster_;
  bool has_skipped_ = false;
};

// What `explain` has found.
struct Diagnosed {
  inspector::Explanation explanation;
  size_t detailed = 0;      // How many of the first items have their details.
  std::string error;        // Why it is no all-clear that nothing is stalled, if that is so.
  bool is_partial = false;  // Something that may show a stall could not be seen.
};
[[nodiscard]] Diagnosed Diagnose(Input& input, engine::Policy policy, const ExplainFlags& flags);

// What `startup` has found.
struct StartupTimes {
  std::vector<inspector::StartupItem> items;
  std::vector<std::string> notes;
};
[[nodiscard]] StartupTimes ReadStartups(Input& input);

// Writes to standard output at once. Throws Error if that fails, unless the reader has only left early.
void Print(std::string_view text);

}  // namespace podstall::cmd
