#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>

#include "base/text.h"
#include "commands.h"
#include "rollout/waiter.h"
#include "shared.h"

namespace podstall::cmd {
namespace {

constexpr int kExitStalled = 1;
constexpr int kExitTimedOut = 3;
constexpr int kExitBySignal = 128;

// Nothing needs cleaning up, but as process 1 of a CI container, podstall would ignore these signals.
extern "C" void OnInterrupt(int signal) {
  constexpr std::string_view kLine = "podstall: interrupted; the rollout goes on\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, kLine.data(), kLine.size());
  _exit(kExitBySignal + signal);
}

snapshot::Target ReadTarget(const ClusterFlags& cluster, const WaitFlags& flags) {
  const auto target = snapshot::ParseTarget(flags.target);
  if (!target || cluster.all_namespaces || !cluster.selector.empty()) {
    throw Error("wait takes one KIND/NAME, such as deployment/web, and neither -A nor -l");
  }
  if (!OneOf(target->kind, {"Deployment", "StatefulSet", "DaemonSet", "Job", "Pod"})) {
    throw Error(fmt::format("cannot wait for {}; name a deployment, statefulset, daemonset, job or pod",
                            target->Text()));
  }
  return *target;
}

}  // namespace

int Wait(const ClusterFlags& cluster, const WaitFlags& flags) {
  rollout::WaitOptions options{.target = ReadTarget(cluster, flags),
                               .policy = LoadPolicy(flags.config, flags.stall_after),
                               .timeout = flags.timeout == Duration{} ? std::nullopt : flags.timeout,
                               .terminal = report::Terminal::Detect(),
                               .print = Print};
  std::signal(SIGINT, OnInterrupt);
  std::signal(SIGTERM, OnInterrupt);
  spdlog::set_level(spdlog::level::off);  // An outage gets one line of progress, not one for each watch.
  kube::Client client(cluster.connection);
  options.ns = cluster.ns.empty() ? client.default_namespace() : cluster.ns;

  const auto outcome = rollout::Wait(client, options);
  if (outcome == rollout::Outcome::kRolledOut) return 0;
  return outcome == rollout::Outcome::kStalled ? kExitStalled : kExitTimedOut;
}

}  // namespace podstall::cmd
