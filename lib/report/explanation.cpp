#include "report/explanation.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/mask.h"
#include "base/text.h"
#include "engine/load.h"
#include "engine/report.h"
#include "model/redaction.h"
#include "report/root_groups.h"
#include "report/scope_filter.h"
#include "report/untraced.h"

namespace podstall::report {
namespace {

using model::Pod;
using model::Snapshot;
using snapshot::Scope;

constexpr size_t kSuggestions = 3;

std::string Key(std::string_view ns, std::string_view kind, std::string_view name) {
  return fmt::format("{}/{}/{}", ns, kind, name);
}

std::string WorkloadKey(const engine::Report& report) {
  return Key(report.ns, report.workload.kind, report.workload.name);
}

auto DiagnosisOf(const Item& item) {
  const auto& report = item.report;
  return std::tie(report.kind, report.stalled, report.finished, report.stage, report.finding.holder,
                  report.finding.cause, report.finding.container);
}

// Workloads with a stall come first: those that have lost the largest share of their Pods, then the
// most Pods, then for the longest. Rows within a workload are ordered alike.
void SortWorstFirst(std::vector<Item>& items) {
  struct Weight {
    size_t stalled = 0, pods = 1;
    bool live = false;  // Not only Pods that have failed for good.
    WallTime since = WallTime::max();

    void Add(const Item& item) {
      stalled += item.report.stalled ? item.report.alike : 0;
      pods = std::max({item.workload_pods, stalled, size_t{1}});
      live |= !item.report.finished;
      since = std::min(since, item.report.since);
    }
    [[nodiscard]] auto Rank() const {
      const auto count = static_cast<double>(stalled);
      return std::tuple(-count / static_cast<double>(pods), -count, !live, since);
    }
  };
  const auto row_key = [](const Item& item) {
    const auto& report = item.report;
    return fmt::format("{}/{}/{}/{}/{}/{}/{}", WorkloadKey(report), report.kind, report.stalled,
                       report.finished, Name(report.stage), Name(report.finding.cause),
                       report.finding.container);
  };
  std::map<std::string, Weight> weights;
  for (const auto& item : items) {
    weights[WorkloadKey(item.report)].Add(item);
    weights[row_key(item)].Add(item);
  }
  const auto place = [&](const Item& item, size_t index) {
    auto workload = WorkloadKey(item.report);
    auto row = row_key(item);
    return std::tuple(weights[workload].Rank(), workload, weights[row].Rank(), row, item.report.since, index);
  };
  std::vector<decltype(place(items.front(), 0))> places;
  places.reserve(items.size());
  for (size_t i = 0; i < items.size(); ++i) places.push_back(place(items[i], i));
  std::ranges::sort(places);

  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const auto& entry : places) sorted.push_back(std::move(items[std::get<size_t>(entry)]));
  items = std::move(sorted);
}

void SortByRoot(std::vector<Item>& items) {
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const auto& group : GroupByRoot(items)) {
    for (const auto* part : {&group.own, &group.held}) {
      for (const auto* item : *part)
        sorted.push_back(std::move(items[static_cast<size_t>(item - items.data())]));
    }
  }
  items = std::move(sorted);
}

// A Pod that podstall is told to ignore still gets its diagnosis when asked for, but is never stalled.
void AddNamedPods(Explanation& explanation, const Snapshot& snapshot, const engine::Engine& engine) {
  for (const auto* pod : explanation.pods) {
    if (std::ranges::count(explanation.items, pod, &Item::pod) > 0) continue;
    auto report =
        engine.Explain({model::Kind::kPod, pod->meta.ns, pod->meta.name, pod->meta.uid}, explanation.at);
    if (!report) {
      explanation.items.push_back(Undiagnosed(*pod, snapshot));
      continue;
    }
    Complete(*report, *pod, snapshot.server_minor);
    explanation.items.push_back({.report = *std::move(report), .pod = pod});
    explanation.notes.push_back(fmt::format(
        "This Pod never counts as stalled: {} or the configuration says so.", engine::kIgnoreAnnotation));
  }
}

// Without this note, explain would seem to deny a stall that has just paged.
void NoteOtherLimits(Explanation& explanation) {
  const auto early = std::ranges::count_if(explanation.items, [&](const Item& item) {
    return item.pod != nullptr && !item.report.stalled && item.report.stalls_at &&
           engine::StallAnnotations::Of(item.pod->meta).stage == Name(item.report.stage);
  });
  if (early == 0) return;
  explanation.notes.push_back(
      fmt::format("The controller already reports {} as stalled. To judge by its limits, pass its --config "
                  "or --stall-after.",
                  Counted(static_cast<size_t>(early), "Pod")));
}

void DescribeFailure(const Pod& pod, diagnosis::Finding& finding) {
  const auto& status = pod.status;
  finding.message = status.message.empty() ? "The Pod has failed." : "The Pod has failed: " + status.message;
  for (const auto* containers : {&status.init_containers, &status.containers}) {
    for (const auto& container : *containers) {
      const auto* spec = pod.FindContainer(container.name);
      const bool sidecar = containers == &status.init_containers && spec != nullptr && spec->IsSidecar();
      if (sidecar || !container.terminated || container.terminated->exit_code == 0) continue;
      finding.container = Printable(container.name);
      finding.has_log = true;
      if (status.message.empty()) {
        const auto& exit = *container.terminated;
        finding.message =
            fmt::format("The Pod has failed: container {} exited with code {}{}.", container.name,
                        exit.exit_code, OneOf(exit.reason, {"", "Error"}) ? "" : " (" + exit.reason + ")");
      }
      return;
    }
  }
}

}  // namespace

Error NotFound(const Snapshot& snapshot, const Scope& scope, std::string_view without_name) {
  if (auto untraced = Untraced(snapshot, scope); !untraced.empty()) return Error{untraced};
  const auto& target = *scope.target;
  std::set<std::string> similar;
  const Owners owners(snapshot);
  snapshot.ForEachPod([&](const Pod& pod) {
    const auto workload = owners.Of(pod);
    const auto where = pod.meta.ns == scope.ns || scope.ns.empty() ? "" : " -n " + pod.meta.ns;
    if (workload.name == target.name || pod.meta.name.starts_with(target.name)) {
      similar.insert(snapshot::Target{workload.kind, workload.name}.Text() + Printable(where));
    }
  });
  std::vector<std::string> hints(similar.begin(), similar.end());
  hints.resize(std::min(hints.size(), kSuggestions));

  const bool known = target.IsPod() || model::ParseWorkloadKind(target.kind);
  auto text =
      known ? fmt::format("{} not found", target.Text()) : fmt::format("no Pod belongs to {}", target.Text());
  if (!scope.ns.empty()) text += fmt::format(" in namespace {}", Printable(scope.ns));
  if (!hints.empty()) return Error{fmt::format("{}; did you mean {}?", text, Join(hints, " or "))};
  if (!known) text += "; the usual kinds are pod, deployment, statefulset, daemonset, job and cronjob";
  if (known) text += fmt::format("; without a name, {} (-A: in every namespace)", without_name);
  return Error{text};
}

diagnosis::Advice Item::Advise() const {
  if (!diagnosed) return {};
  auto advice = diagnosis::Advise(report.finding, {report.kind, report.ns, report.name, report.node, pod});
  const auto& chain = report.chain;
  const auto or_back = rollout && !rollout->back.sentence.empty() ? " " + rollout->back.sentence : "";
  advice.fix = (chain.root() == nullptr ? advice.fix : chain.fix) + afterwards + or_back;
  if (chain.root() == nullptr) return advice;
  // Of the workload's own commands, only its log can add to what the root shows.
  std::erase_if(advice.next, [&](const std::string& command) {
    return !report.finding.has_log || !command.starts_with("kubectl logs ") ||
           std::ranges::count(chain.next, command) > 0;
  });
  advice.next.insert(advice.next.begin(), chain.next.begin(), chain.next.end());
  return advice;
}

Owners::Owners(const Snapshot& snapshot) {
  for (const auto& workload : snapshot.workloads) {
    by_name_[Key(workload.meta.ns, Name(workload.kind), workload.meta.name)] = &workload;
  }
}

model::WorkloadName Owners::Of(const Pod& pod) const {
  const auto* owner = pod.meta.Controller();
  const auto found =
      owner == nullptr ? by_name_.end() : by_name_.find(Key(pod.meta.ns, owner->kind, owner->name));
  const auto* top = found == by_name_.end() ? nullptr : model::WorkloadAbove(*found->second);
  return top == nullptr ? model::ApparentWorkload(pod.meta) : model::WorkloadName{top->kind, top->name};
}

// A termination message or a probe's output may repeat a password without a sign that it is one.
void Complete(engine::Report& report, const Pod& pod, int server_minor) {
  report.status = StatusText(pod, server_minor);
  if (report.finding.evidence.empty()) return;
  const auto secrets = SecretsOf(pod);
  for (auto& line : report.finding.evidence) line = MaskedOutput(line.For(Audience::kStore), secrets);
}

void Sort(std::vector<Item>& items) {
  SortWorstFirst(items);
  SortByRoot(items);
}

size_t Explanation::PodCount() const {
  size_t count = 0;
  for (const auto& phase : phases) count += phase.second;
  return count;
}

bool Explanation::AnyStalled() const {
  return std::ranges::any_of(items, [](const Item& item) { return item.report.stalled || item.failed; });
}

Item Undiagnosed(const Pod& pod, const Snapshot& snapshot) {
  Item item{.report = {.api_version = "v1",
                       .kind = "Pod",
                       .ns = pod.meta.ns,
                       .name = pod.meta.name,
                       .uid = pod.meta.uid,
                       .workload = Owners(snapshot).Of(pod),
                       .node = pod.spec.node,
                       .status = StatusText(pod, snapshot.server_minor)},
            .diagnosed = false,
            .pod = &pod};
  auto& finding = item.report.finding;
  if (pod.status.phase == "Failed") {
    DescribeFailure(pod, finding);
  } else if (pod.status.phase == "Succeeded") {
    finding.message = "The Pod has completed.";
  } else if (pod.meta.deleted) {
    finding.message = "The Pod is being deleted.";
  } else {
    finding.message = pod.IsReady() ? "The Pod is Ready." : "Nothing holds the Pod up.";
  }
  finding.message = Printable(Masked(finding.message));
  return item;
}

Explanation Explain(const Snapshot& snapshot, const Scope& scope, const engine::Policy& policy,
                    WallTime now) {
  Explanation explanation{.at = now};
  const ScopeFilter filter(snapshot, scope);
  const Owners owners(snapshot);
  std::map<std::string, size_t> sizes;
  const auto engine = engine::Load(snapshot, policy, now, [&](const Pod& pod) {
    if (!filter.Takes(pod)) return;
    ++explanation.phases[pod.IsReady() ? "Ready" : pod.status.phase];
    const auto workload = owners.Of(pod);
    ++sizes[Key(pod.meta.ns, workload.kind, workload.name)];
  });
  auto reports = engine->List({scope.ns}, now);

  std::set<std::string_view> named;
  for (const auto& report : reports) named.insert(report.name);
  const auto is_needed = [&](const model::PodTag& pod) {
    const bool asked_for = scope.target && scope.target->IsPod() && scope.target->name == pod.name;
    return !snapshot.packed || asked_for || named.contains(pod.name);
  };
  std::map<std::string, const Pod*> pods;
  snapshot.ForEachPod(is_needed, [&]<class Visited>(Visited&& visited) {
    if (!filter.Takes(visited)) return;
    const auto* pod = explanation.pods.emplace_back(explanation.held.Hold(std::forward<Visited>(visited)));
    pods[Key(pod->meta.ns, "Pod", pod->meta.name)] = pod;
  });

  for (auto& report : reports) {
    const auto pod = pods.find(Key(report.ns, report.kind, report.name));
    if (report.kind == "Pod" ? pod == pods.end() : !filter.Takes(report)) continue;
    if (pod != pods.end()) Complete(report, *pod->second, snapshot.server_minor);
    const auto size = sizes[WorkloadKey(report)];
    explanation.items.push_back({.report = std::move(report),
                                 .pod = pod == pods.end() ? nullptr : pod->second,
                                 .workload_pods = size});
  }
  Sort(explanation.items);
  NoteOtherLimits(explanation);

  if (!scope.target) return explanation;
  const auto takes = [&](const model::Workload& workload) { return filter.Takes(workload); };
  if (explanation.phases.empty() && explanation.items.empty() &&
      std::ranges::none_of(snapshot.workloads, takes)) {
    throw NotFound(snapshot, scope, "explain lists what is starting or stalled");
  }
  if (scope.target->IsPod()) AddNamedPods(explanation, snapshot, *engine);
  return explanation;
}

void AddLog(Item& item, kube::Client& client) {
  const auto& finding = item.report.finding;
  if (item.pod == nullptr || !finding.has_log) return;
  item.log = snapshot::FetchLog(client, *item.pod, finding.container, finding.previous_log);
}

void AddLog(Item& item, const snapshot::Saved& saved) {
  const auto& report = item.report;
  const auto log = saved.logs.find(snapshot::LogKey(report.ns, report.name, report.finding.container));
  if (item.pod == nullptr || !report.finding.has_log || log == saved.logs.end()) return;
  item.log = {.container = report.finding.container,
              .lines = snapshot::LastLines(log->second, SecretsOf(*item.pod))};
}

bool SameDiagnosis(const Item& a, const Item& b) {
  return a.report.ns == b.report.ns && a.report.workload == b.report.workload &&
         DiagnosisOf(a) == DiagnosisOf(b) && SameRoot(a.report.chain, b.report.chain);
}

std::string Counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace podstall::report
