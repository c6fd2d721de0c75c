#pragma once

#include <string>
#include <vector>

#include "base/time.h"
#include "kube/cluster_config.h"
#include "revisions/diff.h"

// The subcommands, one file each. Each returns its exit code, or throws Error for exit code 2.
namespace podstall::cmd {

// kubectl's flags, which every subcommand takes before or after its name.
struct ClusterFlags {
  kube::ClusterOptions connection;
  std::string ns;  // Empty unless -n was given.
  bool all_namespaces = false;
  std::string selector;  // Known to be well-formed.
};

struct RunFlags {
  std::string config;
  std::string listen = ":8080";
  std::optional<Duration> stall_after;
  bool dry_run = false;
  bool check_config = false;
  bool leader_elect = false;
  std::string lease_namespace;
  std::string lease_name = "podstall";
  std::string log_format, log_level;                                // Empty leaves them to the configuration.
  std::string webhook_listen, webhook_cert_file, webhook_key_file;  // All three, or none.
  std::string healing_namespace;
  std::string healing_configmap = "podstall-healing";
  std::string history;  // Empty leaves it to the configuration.
};
int Run(const ClusterFlags& cluster, const RunFlags& flags);

struct ExplainFlags {
  std::vector<std::string> target;  // Nothing, POD, KIND/NAME or KIND NAME.
  std::vector<std::string> files;
  std::string config, output;
  MaybeTime at;
  std::optional<Duration> stall_after;
  std::optional<size_t> tail;
  bool show_values = false;

  [[nodiscard]] revisions::Values values() const {
    return show_values ? revisions::Values::kAll : revisions::Values::kHarmless;
  }
};
int Explain(const ClusterFlags& cluster, const ExplainFlags& flags);

struct UiFlags {
  ExplainFlags explain;  // But for its target and output.
  std::string listen;    // Empty for a port of loopback.
  std::vector<std::string> allowed_hosts;
  std::string token_file;
  std::string history;
};
int Ui(const ClusterFlags& cluster, const UiFlags& flags);

struct McpFlags {
  ExplainFlags explain;  // But for its target and output.
  std::string history;
};
int Mcp(const ClusterFlags& cluster, const McpFlags& flags);

struct HistoryFlags {
  std::string file = "/var/lib/podstall/history.db";  // Where the chart puts it.
  std::optional<Duration> since;
  std::string output;
};
int History(const ClusterFlags& cluster, const HistoryFlags& flags);

struct WaitFlags {
  std::vector<std::string> target, files;
  std::vector<std::string> command;  // The words after "--".
  std::string config, output, summary_file;
  std::optional<Duration> timeout, stall_after;
  std::optional<double> max_slowdown;
  bool allow_empty = false, show_logs = false, show_values = false;
};
int Wait(const ClusterFlags& cluster, const WaitFlags& flags);

struct StartupFlags {
  std::vector<std::string> target;  // As for explain.
  std::vector<std::string> files;
  std::string output;
};
int Startup(const ClusterFlags& cluster, const StartupFlags& flags);

struct OverheadFlags {
  std::vector<std::string> files;
  std::string config, output;
};
int Overhead(const ClusterFlags& cluster, const OverheadFlags& flags);

}  // namespace podstall::cmd
