#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <fstream>

#include "base/text.h"
#include "commands.h"
#include "shared.h"
#include "wait/invocation.h"
#include "wait_release.h"

namespace podstall::cmd {
namespace {

constexpr int kExitBySignal = 128;

// Only a command needs cleaning up, but as process 1 of a CI container, podstall would ignore these signals.
extern "C" void OnInterrupt(int signal) {
  const int interrupted_errno = errno;
  if (wait::Command::PassOn(signal)) {
    errno = interrupted_errno;
    return;
  }
  constexpr std::string_view kLine = "podstall: interrupted; the rollout goes on\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, kLine.data(), kLine.size());
  _exit(kExitBySignal + signal);
}

void PrintToStderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

int Wait(const ClusterFlags& cluster, const WaitFlags& given) {
  const auto flags = SortArguments(cluster, given);
  const bool report = flags.output == "json" || flags.output == "markdown";
  wait::WaitOptions options{.policy = LoadPolicy(flags.config, flags.stall_after),
                            .timeout = flags.timeout == Duration{} ? std::nullopt : flags.timeout,
                            .max_slowdown = flags.max_slowdown,
                            .allow_empty = flags.allow_empty,
                            .console = {.terminal = report ? report::Terminal{} : report::Terminal::Detect(),
                                        .print = report ? PrintToStderr : Print,
                                        .warn = PrintToStderr,
                                        .shows_logs = flags.show_logs,
                                        .shows_values = flags.show_values},
                            .command_to_stderr = report};
  options.policy.for_user = flags.show_logs;
  std::signal(SIGINT, OnInterrupt);
  std::signal(SIGTERM, OnInterrupt);
  // Under nohup, it stays ignored.
  if (!flags.command.empty() && std::signal(SIGHUP, OnInterrupt) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
  spdlog::set_level(spdlog::level::off);  // An outage gets one line of progress, not one for each watch.

  const auto call = wait::ReadInvocation(wait::Unwrapped(flags.command));
  auto connection = cluster.connection;
  if (connection.context.empty()) connection.context = call.cluster.context;
  if (connection.kubeconfig.empty()) connection.kubeconfig = call.cluster.kubeconfig;
  kube::Client client(connection);
  ReadRelease(cluster, flags, call.ns, client, options);

  const auto result = wait::Wait(client, options);
  if (report) Print(flags.output == "json" ? ToJson(result) : ToMarkdown(result));
  if (!flags.summary_file.empty() && !(std::ofstream(flags.summary_file) << ToSummary(result) << std::flush))
    PrintToStderr("podstall: cannot write " + Printable(flags.summary_file) + "\n");
  return result.ExitCode();
}

}  // namespace podstall::cmd
