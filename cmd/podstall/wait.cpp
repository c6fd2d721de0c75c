#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

#include "commands.h"
#include "rollout/destination.h"
#include "shared.h"
#include "wait_release.h"

namespace podstall::cmd {
namespace {

constexpr int kExitBySignal = 128;

// Only a command needs cleaning up, but as process 1 of a CI container, podstall would ignore these signals.
extern "C" void OnInterrupt(int signal) {
  const int interrupted_errno = errno;
  if (rollout::Command::PassOn(signal)) {
    errno = interrupted_errno;
    return;
  }
  constexpr std::string_view kLine = "podstall: interrupted; the rollout goes on\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, kLine.data(), kLine.size());
  _exit(kExitBySignal + signal);
}

void PrintToStderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

// The user's own flags come first, but watching another cluster than the command's would pass any release.
void Adopt(const std::string& commands, std::string& own, std::string_view flag,
           std::vector<std::string>& warnings) {
  if (own.empty()) own = commands;
  if (commands.empty() || commands == own) return;
  warnings.push_back(
      fmt::format("The command names another {} than wait does, so what it deploys may go unseen.", flag));
}

}  // namespace

int Wait(const ClusterFlags& cluster, const WaitFlags& given) {
  const auto flags = SortArguments(cluster, given);
  const bool report = flags.output == "json" || flags.output == "markdown";
  rollout::WaitOptions options{
      .policy = LoadPolicy(flags.config, flags.stall_after),
      .timeout = flags.timeout == Duration{} ? std::nullopt : flags.timeout,
      .max_slowdown = flags.max_slowdown,
      .console = {.terminal = report ? report::Terminal{} : report::Terminal::Detect(),
                  .print = report ? PrintToStderr : Print,
                  .warn = PrintToStderr,
                  .shows_logs = flags.show_logs,
                  .shows_values = flags.show_values},
      .command_to_stderr = report};
  std::signal(SIGINT, OnInterrupt);
  std::signal(SIGTERM, OnInterrupt);
  // Under nohup, it stays ignored.
  if (!flags.command.empty() && std::signal(SIGHUP, OnInterrupt) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
  spdlog::set_level(spdlog::level::off);  // An outage gets one line of progress, not one for each watch.

  const auto destination = rollout::DestinationOf(flags.command);
  auto connection = cluster.connection;
  Adopt(destination.context, connection.context, "context", options.warnings);
  Adopt(destination.kubeconfig, connection.kubeconfig, "kubeconfig", options.warnings);
  kube::Client client(connection);
  ReadRelease(cluster, flags, destination.ns, client.default_namespace(), options);

  const auto result = rollout::Wait(client, options);
  if (report) Print(flags.output == "json" ? ToJson(result) : ToMarkdown(result));
  return result.ExitCode();
}

}  // namespace podstall::cmd
