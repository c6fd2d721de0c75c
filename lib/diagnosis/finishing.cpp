#include "diagnosis/finishing.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "diagnosis/causes.h"

namespace podstall::diagnosis {
namespace {

// Names that are given to containers which serve another. "agent" and "exporter" alone may be real work.
constexpr auto kHelperNames = std::to_array<std::string_view>(
    {"*sidecar*", "*proxy", "helper", "*-helper", "vault-agent", "dind", "log-shipper", "log-forwarder",
     "log-collector", "log-router", "otc-container"});

// Programs that run until they are stopped, by container name or by the end of the image's repository. An
// image that is also used as a client, such as postgres or vault, does not belong here.
constexpr auto kHelperPrograms = std::to_array<std::string_view>({
    // Meshes.
    "proxyv2",
    "linkerd/proxy",
    "linkerd2-proxy",
    "envoy",
    "aws-appmesh-envoy",
    "kuma-dp",
    "consul-dataplane",
    "daprd",
    // Tunnels and pools.
    "cloud-sql-proxy",
    "cloudsql-proxy",
    "gce-proxy",
    "alloydb-auth-proxy",
    "oauth2-proxy",
    "aws-sigv4-proxy",
    "kube-rbac-proxy",
    "pgbouncer",
    "proxysql",
    "ghostunnel",
    "stunnel",
    "cloudflared",
    // Logs, metrics and traces.
    "fluent-bit",
    "fluentbit",
    "aws-for-fluent-bit",
    "fluentd",
    "filebeat",
    "promtail",
    "timberio/vector",
    "grafana/alloy",
    "otel-collector",
    "opentelemetry-collector",
    "opentelemetry-collector-contrib",
    "aws-otel-collector",
    "jaeger-agent",
    "aws-xray-daemon",
    "datadog-agent",
    "datadog/agent",
    "datadoghq/agent",
    "cloudwatch-agent",
    "statsd-exporter",
    "telegraf",
});

bool IsKnownHelper(const model::Container& container) {
  auto repository = "/" + container.image.substr(0, container.image.find('@'));
  repository = repository.substr(0, repository.find(':', repository.rfind('/')));
  return std::ranges::any_of(kHelperNames, [&](auto name) { return GlobMatch(name, container.name); }) ||
         std::ranges::any_of(kHelperPrograms, [&](std::string_view program) {
           return container.name == program || repository.ends_with("/" + std::string(program));
         });
}

bool IsHelper(const PodInput& c, const ContainerView& container) {
  const bool injected = !c.job_containers.empty() &&
                        std::ranges::find(c.job_containers, container.name()) == c.job_containers.end();
  return injected || IsKnownHelper(*container.spec);
}

}  // namespace

bool IsPartlyDone(const model::Pod& pod) {
  if (!OneOf(pod.spec.restart_policy, {"Never", "OnFailure"}) || pod.IsFinished()) return false;
  bool completed = false;
  bool running = false;
  for (const auto& container : ContainerViews(pod)) {
    if (container.init) continue;
    if (container.status->running) {
      running = true;
    } else if (HasEndedForGood(pod, container) && container.status->terminated->exit_code == 0) {
      completed = true;
    } else {
      return false;
    }
  }
  return completed && running;
}

std::optional<FinishedWork> FindFinishedWork(const PodInput& c) {
  if (!IsPartlyDone(c.pod)) return std::nullopt;
  std::optional<ContainerView> worker;
  std::vector<ContainerView> helpers;
  for (const auto& container : ContainerViews(c.pod)) {
    if (container.init) continue;
    const auto& exit = container.status->terminated;
    if (IsHelper(c, container)) {
      if (container.status->running) helpers.push_back(container);
    } else if (container.status->running) {
      return std::nullopt;
    } else if (!worker || exit->finished > worker->status->terminated->finished) {
      worker = container;
    }
  }
  if (!worker) return std::nullopt;
  return FinishedWork{*worker, std::move(helpers)};
}

Finding FinishingCause(const FinishedWork& work) {
  std::vector<std::string> names;
  names.reserve(work.helpers.size());
  for (const auto& helper : work.helpers) names.push_back(helper.name());
  auto finding = Found("SidecarNotExiting", "", work.worker.Title(), Quoted(Join(names, " and ")),
                       names.size() > 1 ? "run" : "runs");
  if (const auto finished = work.worker.status->terminated->finished) {
    finding.evidence.push_back(
        fmt::format("{}: Completed, exit code 0 at {}", work.worker.Title(), FormatTime(*finished)));
  }
  // Within its limit, the helper may only be flushing.
  return Tentative(At(work.helpers.front(), std::move(finding)));
}

}  // namespace podstall::diagnosis
