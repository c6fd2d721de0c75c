#include "snapshot/live.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/mask.h"
#include "base/text.h"
#include "model/redaction.h"
#include "model/revision.h"
#include "model/workload_kinds.h"
#include "snapshot/further.h"
#include "snapshot/launches.h"
#include "state/event_fact.h"

namespace podstall::snapshot {
namespace {

using model::Kind;

// The API server waits 30 s for a dead node's log. The diagnosis should not wait with it.
constexpr Duration kLogTimeout = 8s;
constexpr size_t kMaxLogBytes = size_t{4} << 20;
constexpr size_t kMaxLineBytes = 1000;

void ListPods(Lister& lister, const std::string& ns, const std::string& selector) {
  lister.List({Kind::kPod, ns, selector});
}

void FetchEverything(Lister& lister, const Scope& scope) {
  ListPods(lister, scope.ns, scope.selector);
  for (const auto& info : model::kKinds) {
    if (info.evidence == "owners") lister.List({info.kind, scope.ns});
  }
}

// For Pods that the answer can do without.
void TryListPods(Lister& lister, const std::string& ns, const std::string& selector) {
  try {
    ListPods(lister, ns, selector);
  } catch (const RequestError& error) {
    if (!error.failure().forbidden()) throw;
  }
}

// Returns whether the user may read the workload itself.
bool FetchWorkload(Lister& lister, const Scope& scope, Kind kind) {
  const auto& workloads = lister.snapshot().workloads;
  if (!lister.Get({kind, scope.ns, scope.target->name})) {
    FetchEverything(lister, scope);
    return false;
  }
  if (workloads.empty()) return true;

  const auto selector = PodSelectorText(workloads.front());
  ListPods(lister, scope.ns, selector);
  if (const auto& traits = TraitsOf(kind); traits.child)
    lister.List({*traits.child, scope.ns, traits.pod_selector.empty() ? selector : ""});
  return true;
}

// The selector for the Pods of all revisions of a Pod's workload, as far as its direct owner tells.
std::string SiblingSelector(model::Workload owner) {
  if (owner.kind == Kind::kJob && model::WorkloadAbove(owner) != nullptr) return "job-name";
  std::erase_if(owner.match_labels, [](const auto& label) { return model::IsRevisionLabel(label.first); });
  return SelectorText(owner);
}

void FetchPod(Lister& lister, const Scope& scope) {
  auto& snapshot = lister.snapshot();
  lister.Get({Kind::kPod, scope.ns, scope.target->name});
  if (snapshot.pods.empty()) return;

  const auto pod = snapshot.pods.front();
  const auto* owner = pod.meta.Controller();
  const auto kind = owner == nullptr ? std::nullopt : model::ParseWorkloadKind(owner->kind);
  if (kind) lister.Get({*kind, scope.ns, owner->name});
  // A failed Pod stops counting once a replacement gets further, and one that starts gets its usual time.
  const bool starting = !pod.IsReady() && !pod.IsFinished() && !pod.meta.deleted;
  if (owner != nullptr && owner->kind != "Node" &&
      (starting || (pod.status.phase == "Failed" && !snapshot.workloads.empty()))) {
    const auto selector = snapshot.workloads.empty() ? "" : SiblingSelector(snapshot.workloads.front());
    TryListPods(lister, scope.ns, selector);
    if (selector == "job-name") lister.ListMore({Kind::kJob, scope.ns}, /*worth_a_note=*/false);
    std::erase_if(snapshot.pods, [&](const auto& other) { return other.meta.name == pod.meta.name; });
    snapshot.pods.push_back(pod);
  }
}

bool FetchEvents(Lister& lister, const Scope& scope) {
  watch::Selection events{Kind::kEvent, scope.ns};
  const auto& pods = lister.snapshot().pods;
  const bool one_pod = scope.target && scope.target->IsPod() && !scope.ns.empty() && pods.size() == 1;
  if (!one_pod) return lister.List(events);

  events.field_selector = FieldIs("involvedObject.name", scope.target->name) + ",involvedObject.kind=Pod";
  if (!lister.List(events)) return false;
  events.field_selector = "involvedObject.kind=PersistentVolumeClaim";
  return pods.front().Claims().empty() || lister.List(events);
}

bool RefusesJob(const model::Event& event) {
  return event.reason == state::kRefusedReason && event.about.kind == "CronJob";
}

// Only its CronJob tells of a later run that has been deleted.
bool IsFailedRun(const model::Workload& job) {
  return model::IsTrue(job.conditions, "Failed") && model::WorkloadAbove(job) != nullptr;
}

// Providers append to the number, as in "minor": "31+".
std::optional<int> FetchServerMinor(kube::Client& client, const std::stop_token& stop) {
  const auto version = nlohmann::json::parse(client.Send({.path = "/version"}, stop).body, nullptr,
                                             /*allow_exceptions=*/false);
  const std::string minor = version.contains("minor") && version["minor"].is_string() ? version["minor"] : "";
  return ParseNumber<int>(minor.substr(0, minor.find_first_not_of("0123456789")));
}

struct LogAnswer {
  LogTail tail;
  bool from_node = false;  // The node was reached, and the user may read logs.
};

LogAnswer FetchOneLog(kube::Client& client, const model::Pod& pod, const std::string& container,
                      bool previous, const std::stop_token& stop) {
  auto path = kube::Resource{.plural = "pods", .ns = pod.meta.ns}.Path(pod.meta.name) + "/log";
  kube::AddQuery(path, "container", container);
  kube::AddQuery(path, "tailLines", std::to_string(kLogLines));
  kube::AddQuery(path, "limitBytes", std::to_string(kMaxLogBytes));
  kube::AddQuery(path, "previous", previous ? "true" : "");
  const auto response = client.Send({.path = path, .timeout = kLogTimeout}, stop);

  LogTail tail{.container = container, .previous = previous};
  if (response.status == 404 && Contains(response.body, "\"kind\":\"pods\"")) {
    tail.problem = "the Pod has been deleted";
  } else if (!response.ok()) {
    tail.problem = DescribeFailure("get", {.plural = "pods/log", .ns = pod.meta.ns}, response);
  } else if (response.body.starts_with("unable to retrieve container logs for ")) {
    tail.problem = "the node has already removed it";  // The kubelet says this with status 200.
  } else {
    tail.lines = LastLines(response.body, SecretsOf(pod));
  }
  return {std::move(tail), response.ok() || response.status == 400};
}

}  // namespace

Seen Fetch(kube::Client& client, const Scope& scope, const std::stop_token& stop, model::PodForm form) {
  Lister lister(client, stop);
  auto& snapshot = lister.snapshot();
  const bool narrow = scope.target && !scope.ns.empty();
  const auto kind = narrow ? model::ParseWorkloadKind(scope.target->kind) : std::nullopt;
  if (form == model::PodForm::kPacked && !narrow) snapshot.packed.emplace();
  std::string target_refusal;
  if (narrow && scope.target->IsPod()) {
    FetchPod(lister, scope);
  } else if (kind) {
    if (!FetchWorkload(lister, scope, *kind)) target_refusal = lister.first_refusal();
  } else {
    FetchEverything(lister, scope);
    if (scope.target && !scope.target->IsPod() && !model::ParseWorkloadKind(scope.target->kind)) {
      for (const auto& between : model::WorkloadKinds()) {
        if (between.child) lister.ListMore({between.kind, scope.ns}, /*worth_a_note=*/true);
      }
    }
  }

  if (scope.ns.empty()) {
    lister.List({Kind::kNamespace});
  } else {
    lister.RequireNamespace(scope.ns);
  }
  // A CronJob whose Jobs are refused may be all that a namespace has.
  if (!narrow || !snapshot.pods.empty() || !snapshot.workloads.empty()) {
    if (FetchEvents(lister, scope)) snapshot.complete.emplace(Kind::kEvent, scope.ns);
    if (!narrow && std::ranges::any_of(snapshot.events, RefusesJob)) lister.List({Kind::kCronJob, scope.ns});
    if (!narrow && !snapshot.HasAll(Kind::kCronJob, scope.ns) &&
        std::ranges::any_of(snapshot.workloads, IsFailedRun))
      lister.ListMore({Kind::kCronJob, scope.ns}, /*worth_a_note=*/false);
    FetchLaunches(client, snapshot, stop);
    FetchWhatRulesAsk(lister, scope.ns);
    snapshot.server_minor = FetchServerMinor(client, stop).value_or(snapshot.server_minor);
  } else if (narrow) {
    TryListPods(lister, scope.ns, "");  // To suggest what was meant.
  }
  return {std::move(snapshot), lister.Notes(), target_refusal};
}

Seen FetchStartups(kube::Client& client, const Scope& scope, const std::stop_token& stop) {
  Lister lister(client, stop);
  auto& snapshot = lister.snapshot();
  const auto kind =
      scope.target && !scope.ns.empty() ? model::ParseWorkloadKind(scope.target->kind) : std::nullopt;
  if (kind) {
    FetchWorkload(lister, scope, *kind);
    if (snapshot.workloads.empty() && snapshot.pods.empty())
      TryListPods(lister, scope.ns, "");  // To suggest what was meant.
  } else {
    FetchEverything(lister, scope);
    for (const auto& row : model::WorkloadKinds()) {  // For their replicas.
      if (row.HasReplicaSets()) lister.ListMore({row.kind, scope.ns}, /*worth_a_note=*/false);
    }
  }
  if (!scope.ns.empty() && snapshot.pods.empty()) lister.RequireNamespace(scope.ns);
  lister.List({Kind::kEvent, scope.ns});
  return {std::move(snapshot), lister.Notes()};
}

std::vector<std::string> LastLines(std::string_view log, std::span<const std::string> secrets) {
  std::vector<std::string> lines;
  log = log.substr(0, log.find_last_not_of(" \t\r\n") + 1);
  size_t first = log.size();
  for (size_t count = 0; count < kLogLines && first > 0; ++count)
    first = log.substr(0, first - 1).rfind('\n') + 1;
  const auto masked = MaskedOutput(log.substr(first), secrets);  // Together, since a key spans lines.
  log = masked;
  while (!log.empty() && lines.size() < kLogLines) {
    const auto start = log.rfind('\n') + 1;
    auto line = log.substr(start);
    if (line.ends_with('\r')) line.remove_suffix(1);
    // Colour codes may have stood between a name and its value.
    lines.push_back(Printable(MaskedOutput(Printable(line, kMaxLineBytes * 8), secrets), kMaxLineBytes));
    log = log.substr(0, start == 0 ? 0 : start - 1);
  }
  std::ranges::reverse(lines);
  return lines;
}

LogTail FetchLog(kube::Client& client, const model::Pod& pod, const std::string& container, bool previous,
                 const std::stop_token& stop) {
  auto answer = FetchOneLog(client, pod, container, previous, stop);
  // The container may have restarted, or been cleaned up, since its status was written.
  if (answer.from_node && answer.tail.lines.empty()) {
    auto other = FetchOneLog(client, pod, container, !previous, stop);
    if (!other.tail.lines.empty()) return std::move(other.tail);
  }
  return std::move(answer.tail);
}

}  // namespace podstall::snapshot
