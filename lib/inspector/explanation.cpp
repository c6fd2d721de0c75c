#include "inspector/explanation.h"

#include <absl/container/node_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include "base/mask.h"
#include "base/reorder.h"
#include "base/text.h"
#include "inspector/root_groups.h"
#include "model/redaction.h"

namespace podstall::inspector {
namespace {

using model::Pod;

std::string WorkloadKey(const engine::Report& report) {
  return fmt::format("{}/{}/{}", report.ns, report.workload.kind, report.workload.name);
}

auto DiagnosisOf(const Item& item) {
  const auto& report = item.report;
  return std::tuple(std::tie(report.kind, report.stalled, report.finished, report.stage,
                             report.finding.holder, report.finding.cause, report.finding.container),
                    PublicName(report.finding.subcause));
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
  using Weights = absl::node_hash_map<std::string, Weight>;
  Weights weights;
  const auto weigh = [&](const Item& item, std::string key) {
    auto& entry = *weights.try_emplace(std::move(key)).first;
    entry.second.Add(item);
    return &entry;
  };
  std::vector<std::pair<const Weights::value_type*, const Weights::value_type*>> keys;  // Workload and row.
  keys.reserve(items.size());
  for (const auto& item : items) {
    const auto& report = item.report;
    const auto* workload = weigh(item, WorkloadKey(report));
    auto row = fmt::format("{}/{}/{}/{}/{}/{}/{}/{}", workload->first, report.kind, report.stalled,
                           report.finished, Name(report.stage), Name(report.finding.cause),
                           report.finding.container, PublicName(report.finding.subcause));
    keys.emplace_back(workload, weigh(item, std::move(row)));
  }
  std::vector<size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t index) {
    const auto [workload, row] = keys[index];
    return std::tuple(workload->second.Rank(), std::string_view(workload->first), row->second.Rank(),
                      std::string_view(row->first), items[index].report.since);
  });
  Reorder(items, std::move(order));
}

void SortByRoot(std::vector<Item>& items) {
  std::vector<size_t> order;
  for (const auto& group : GroupByRoot(items)) {
    for (const auto* part : {&group.own, &group.held}) {
      for (const auto* item : *part) order.push_back(static_cast<size_t>(item - items.data()));
    }
  }
  Reorder(items, std::move(order));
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

diagnosis::Advice Item::Advise() const {
  if (!diagnosed) return {report.chain.next, report.chain.fix};
  auto advice =
      diagnosis::Advise(report.finding, {report.kind, report.ns, report.name, report.node, pod.get()});
  const auto& chain = report.chain;
  const auto or_back = rollout && !rollout->back.sentence.empty() ? " " + rollout->back.sentence : "";
  advice.fix = chain.Fix(advice.fix) + afterwards + or_back;
  // Of the workload's own commands, only its log can add to what the root shows.
  std::erase_if(advice.next, [&](const std::string& command) {
    const bool adds =
        chain.root() == nullptr || (report.finding.has_log && command.starts_with("kubectl logs "));
    return !adds || std::ranges::count(chain.next, command) > 0;
  });
  advice.next.insert(advice.next.begin(), chain.next.begin(), chain.next.end());
  return advice;
}

// A termination message or a probe's output may repeat a password without a sign that it is one.
void Item::SetPod(model::SharedPod its_pod, int server_minor) {
  pod = std::move(its_pod);
  if (!pod) return;
  report.status = StatusText(*pod, server_minor);
  if (report.finding.evidence.empty()) return;
  std::string all;
  for (const auto& line : report.finding.evidence) all += line.For(Audience::kStore);
  const auto secrets = SecretsOf(*pod, all);
  for (auto& line : report.finding.evidence) line = MaskedOutput(line.For(Audience::kStore), secrets);
}

std::string Item::LogNote() const {
  const auto& problem = log ? log->problem : log_problem;
  return problem.empty() ? ""
                         : fmt::format("Could not see the log of {}: {}", report.finding.container, problem);
}

void Item::DropUntrusted() {
  log.reset();
  report.finding.DropUntrusted();
  report.chain.DropUntrusted();
}

void Sort(std::vector<Item>& items) {
  SortWorstFirst(items);
  SortByRoot(items);
}

void Explanation::AddNotes(const std::vector<std::string>& more) {
  for (const auto& note : more) {
    if (std::ranges::count(notes, note) == 0) notes.push_back(note);
  }
}

std::vector<std::string> Explanation::AllNotes() const {
  auto all = notes;
  std::set<std::string> told(all.begin(), all.end());
  for (const auto& item : items) {
    if (auto note = item.LogNote(); !note.empty() && told.insert(note).second) all.push_back(std::move(note));
  }
  return all;
}

size_t Explanation::PodCount() const {
  size_t count = 0;
  for (const auto& phase : phases) count += phase.second;
  return count;
}

bool Explanation::AnyStalled() const {
  const auto is_bad = [](const Item& item) { return item.report.stalled || item.failed; };
  return (named && is_bad(*named)) || std::ranges::any_of(items, is_bad);
}

Item Undiagnosed(model::SharedPod shared, const model::Owners& owners, int server_minor) {
  const auto& pod = *shared;
  Item item{.report = {.api_version = "v1",
                       .kind = "Pod",
                       .ns = pod.meta.ns,
                       .name = pod.meta.name,
                       .uid = pod.meta.uid,
                       .workload = owners.TopOf(pod.meta),
                       .node = pod.spec.node,
                       .status = StatusText(pod, server_minor)},
            .diagnosed = false,
            .pod = std::move(shared)};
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

bool SameDiagnosis(const Item& a, const Item& b) {
  return a.report.ns == b.report.ns && a.report.workload == b.report.workload &&
         DiagnosisOf(a) == DiagnosisOf(b) && SameRoot(a.report.chain, b.report.chain);
}

}  // namespace podstall::inspector
