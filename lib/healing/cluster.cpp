#include "healing/cluster.h"

#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "kube/sleep.h"
#include "model/config_map.h"
#include "model/decode.h"
#include "model/selector.h"

namespace podstall::healing {
namespace {

using nlohmann::json;

constexpr int kNotFound = 404;
constexpr int kConflict = 409;

// An owner replaces only the Pods that it selects.
bool Owns(const model::Workload& owner, const model::Meta& pod) {
  return owner.meta.uid == pod.Controller()->uid && !owner.meta.deleted &&
         model::Selector(owner).Matches(pod.labels);
}

class ApiCluster : public Cluster {
 public:
  ApiCluster(kube::Client& client, controller::Writer& writer, RecordName record)
      : client_(client), writer_(writer), record_(std::move(record)) {}

  std::optional<std::vector<Decision>> Record(std::span<const Decision> wanted,
                                              const std::stop_token& stop) override {
    const auto resource = record_.Selection().Resource();
    const auto response = Send("get", resource, {.path = resource.Path(record_.name)}, stop);
    if (!response.ok() && response.status != kNotFound) return std::nullopt;
    model::ConfigMap current;
    if (response.ok()) current = model::FromJson<model::ConfigMap>(json::parse(response.body));

    Decisions decisions(current.data);
    Decisions::Edits edits;
    std::vector<Decision> added;
    for (const auto& decision : wanted) {
      if (decisions.Add(decision, edits)) {
        added.push_back(decision);
      } else if (decisions.Find(decision.subject) == nullptr) {
        spdlog::warn("healing: ConfigMap {} is full of recent decisions, so one for namespace {} must wait",
                     record_.name, decision.subject.ns);
      }
    }
    if (!edits.empty() && !Write(edits, current.meta.resource_version, stop)) return std::nullopt;
    return added;
  }

  Replacement Replace(const FailedInit& failure, const std::stop_token& stop) override {
    const auto& pod = failure.pod;
    const auto kind = model::ParseWorkloadKind(pod.Controller()->kind).value();
    const auto owners = watch::Selection{kind, pod.ns}.Resource();
    const auto found = Send("get", owners, {.path = owners.Path(pod.Controller()->name)}, stop);
    if (!found.ok() && found.status != kNotFound) return Replacement::kFailed;

    if (!found.ok() || !Owns(model::FromJson<model::Workload>(json::parse(found.body), kind), pod)) {
      spdlog::info("healing: Pod {}/{} stays, because no owner would replace it", pod.ns, pod.name);
      return Replacement::kNeedless;
    }

    const json eviction{{"apiVersion", "policy/v1"},
                        {"kind", "Eviction"},
                        {"metadata", {{"name", pod.name}, {"namespace", pod.ns}}},
                        {"deleteOptions", {{"preconditions", {{"uid", pod.uid}}}}}};
    const auto path = kube::Resource{.plural = "pods", .ns = pod.ns}.Path(pod.name) + "/eviction";
    const auto response = Send("create", {.plural = "pods/eviction", .ns = pod.ns},
                               {.method = "POST", .path = path, .body = eviction.dump()}, stop);
    if (response.ok()) return Replacement::kEvicted;
    return response.status == kNotFound ? Replacement::kNeedless : Replacement::kFailed;
  }

  void AnnounceDecision(const FailedInit& failure) override {
    const auto& subject = failure.subject;
    const auto message = fmt::format(
        "Init container {} {} with lowered requests ({}). New Pods of {} {} keep what it declares ({}) until "
        "its image or requests change.",
        subject.container, failure.reason, failure.change.applied.Describe(), subject.workload.kind,
        subject.workload.name, failure.change.declared.Describe());
    Announce(failure, {"v1", "Pod", failure.pod.name, failure.pod.uid}, /*warning=*/true,
             "InitRequestsRestored", message);
  }

  void AnnounceReplacement(const FailedInit& failure) override {
    const auto message = fmt::format(
        "Evicted Pod {}, whose init container {} {} with lowered requests. Its replacement keeps the "
        "declared ones.",
        failure.pod.name, failure.subject.container, failure.reason);
    Announce(failure, *failure.pod.Controller(), /*warning=*/false, "StuckPodReplaced", message);
  }

 private:
  // Logs every failure except the two that callers expect.
  kube::Response Send(const std::string& verb, const kube::Resource& resource, const kube::Request& request,
                      const std::stop_token& stop) {
    auto response =
        verb == "get" ? client_.Send(request, stop) : writer_.SendInTurn(verb, resource, request, stop);
    if (!response.ok() && response.status != kNotFound && response.status != kConflict &&
        !stop.stop_requested()) {
      spdlog::warn("healing: {}", kube::DescribeFailure(verb, resource, response));
    }
    // A disruption budget refuses an eviction with 429 too, which must not hold up other workloads.
    if (verb != "get" && response.throttled() && resource.plural != "pods/eviction")
      kube::Sleep(response.retry_after, stop);
    return response;
  }

  // The version makes the write fail if another has come first, which keeps the bound exact.
  bool Write(const Decisions::Edits& edits, const std::string& version, const std::stop_token& stop) {
    const auto resource = record_.Selection().Resource();
    json body;
    for (const auto& [key, value] : edits) body["data"][key] = value ? json(*value) : json();
    if (version.empty()) {
      body["metadata"] = {{"name", record_.name}, {"labels", {{"app.kubernetes.io/name", "podstall"}}}};
      return Send("create", resource, {.method = "POST", .path = resource.Path(), .body = body.dump()}, stop)
          .ok();
    }
    body["metadata"]["resourceVersion"] = version;
    const kube::Request patch{.method = "PATCH",
                              .path = resource.Path(record_.name),
                              .body = body.dump(),
                              .content_type = kube::kMergePatch};
    return Send("patch", resource, patch, stop).ok();
  }

  void Announce(const FailedInit& failure, const model::Owner& about, bool warning, std::string_view reason,
                const std::string& message) {
    const auto& subject = failure.subject;
    writer_.AddEvent({.api_version = about.api_version,
                      .kind = about.kind,
                      .ns = subject.ns,
                      .name = about.name,
                      .uid = about.uid,
                      .workload = subject.workload},
                     warning, reason, "podstall-" + StableHash({failure.pod.uid, subject.container, reason}),
                     message);
  }

  kube::Client& client_;
  controller::Writer& writer_;
  RecordName record_;
};

}  // namespace

std::unique_ptr<Cluster> ConnectCluster(kube::Client& client, controller::Writer& writer, RecordName record) {
  return std::make_unique<ApiCluster>(client, writer, std::move(record));
}

}  // namespace podstall::healing
