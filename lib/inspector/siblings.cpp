#include "inspector/siblings.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <map>
#include <set>

#include "base/text.h"
#include "diagnosis/catalogue.h"
#include "diagnosis/containers.h"
#include "model/revision.h"
#include "model/workload_kinds.h"
#include "state/key.h"

namespace podstall::inspector {
namespace {

using diagnosis::PhraseOf;
using diagnosis::Stage;

constexpr size_t kMaxNodeName = 253;
constexpr Duration kSteadilyReady = 1min;
constexpr Duration kStartedTogether = 1min;
constexpr Duration kFailedFromStart = 10min;

// A label that divides Nodes, and how many failing Pods on its one value are more than chance.
struct NodeTrait {
  std::string_view label;
  size_t failing;
  bool zone = false;
};
constexpr NodeTrait kNodeTraits[] = {
    {"kubernetes.io/arch", 2}, {"kubernetes.io/os", 2}, {"topology.kubernetes.io/zone", 3, true}};

// The Pods of one direct owner and revision.
struct Replicas {
  const model::WorkloadKind* owner = nullptr;
  std::vector<engine::Report*> failing;
  size_t ready = 0;
  std::set<std::string> failing_on, ready_on;
  WallTime first_failure = WallTime::max(), last_good_start;

  void Add(const model::Pod& pod, engine::Report* report, WallTime now) {
    if (report == nullptr) {
      if (diagnosis::Became(pod, model::kReady).value_or(now) + kSteadilyReady > now) return;
      ++ready;
      ready_on.insert(pod.spec.node);
      for (const auto& status : pod.status.containers)
        last_good_start = std::max(last_good_start, status.Started().value_or(WallTime{}));
    } else if (report->stalled || report->stage == Stage::kCrashing || report->stage == Stage::kInitError) {
      failing.push_back(report);
      failing_on.insert(pod.spec.node);
      const WallTime created = pod.meta.created.value_or(report->since);
      const auto* status = pod.FindStatus(report->finding.container);
      const bool first_run =
          (status != nullptr && status->restarts == 0) || report->since < created + kFailedFromStart;
      first_failure = std::min(first_failure, first_run ? created : report->since);
    }
  }
};

class NodeLabels {
 public:
  explicit NodeLabels(Feed& feed) : feed_(feed) {}

  // The value of a label on all nodes where they fail, if those where they are Ready have others. Or "".
  std::string ValueThatFails(const Replicas& replicas, std::string_view label) {
    const auto value = Of(*replicas.failing_on.begin(), label);
    const auto has = [&](const std::string& node) { return Of(node, label) == value; };
    const auto differs = [&](const std::string& node) { return !OneOf(Of(node, label), {"", value}); };
    const bool divides = !value.empty() && std::ranges::all_of(replicas.failing_on, has) &&
                         std::ranges::all_of(replicas.ready_on, differs);
    return divides ? value : "";
  }

 private:
  std::string Of(const std::string& name, std::string_view label) {
    const auto& nodes = feed_.snapshot().nodes;
    const auto find = [&] {
      for (; indexed_ < nodes.size(); ++indexed_) places_.emplace(nodes[indexed_].meta.name, indexed_);
      return places_.contains(name);
    };
    if (!find()) feed_.Fetch({model::Kind::kNode, "", "", FieldIs("metadata.name", name)});
    return find() ? Printable(model::Get(nodes[places_.at(name)].meta.labels, label), kMaxNodeName) : "";
  }

  Feed& feed_;
  std::map<std::string, size_t> places_;
  size_t indexed_ = 0;
};

std::optional<diagnosis::Phrase> WhereTheyFail(const Replicas& replicas, NodeLabels& labels) {
  const auto& [owner, failing, ready, failing_on, ready_on, first_failure, last_good_start] = replicas;
  if (failing.empty() || ready == 0) return std::nullopt;
  const auto& first = failing.front()->finding;
  const auto alike = [&](const engine::Report* it) {
    return it->finding.has_log && it->finding.container == first.container;
  };
  if (!std::ranges::all_of(failing, alike)) return std::nullopt;

  const auto there = Counted(failing.size(), "Pod");
  const auto elsewhere = Counted(ready, "Pod");
  // The container's own error is proof enough.
  if (GeneralOf(first.subcause) == diagnosis::SubcauseNamed("WrongArchitecture")) {
    if (const auto arch = labels.ValueThatFails(replicas, kNodeTraits[0].label); !arch.empty())
      return PhraseOf("OnlyOnNodes", arch, there, elsewhere);
  }
  // Pods with ordinals differ by their data. Older Pods may be Ready only as they started before the fault.
  if (owner->ordinals || ready < 2 || last_good_start + kStartedTogether < first_failure) return std::nullopt;
  if (failing_on.size() == 1) {
    const auto& node = *failing_on.begin();
    const bool enough = owner->per_node ? ready >= 3 : failing.size() >= 2;
    if (!enough || ready_on.contains(node)) return std::nullopt;
    return PhraseOf("OnlyOnNode", Printable(node, kMaxNodeName), there, elsewhere);
  }
  for (const auto& [label, least, zone] : kNodeTraits) {
    const auto value = failing.size() >= least ? labels.ValueThatFails(replicas, label) : "";
    if (value.empty()) continue;
    return zone ? PhraseOf("OnlyInZone", value, there, elsewhere)
                : PhraseOf("OnlyOnNodes", value, there, elsewhere);
  }
  return std::nullopt;
}

}  // namespace

void CompareSiblings(std::span<engine::Report> reports, Feed& feed, WallTime now) {
  using state::KeyOf;
  absl::flat_hash_map<state::Key, engine::Report*> reported;
  for (auto& report : reports) {
    if (report.kind == "Pod") reported[KeyOf(report.ns, report.name)] = &report;
  }
  const auto& pods = feed.snapshot().pods;
  absl::flat_hash_set<state::Key> with_log, with_ready;  // Owners.
  for (size_t i = 0; i < pods.size(); ++i) {
    const auto tag = pods.Tag(i);
    const auto report = reported.find(KeyOf(tag.ns, tag.name));
    const bool is_reported = report != reported.end();
    if (is_reported && (tag.healthy || !report->second->finding.has_log)) continue;
    for (const auto& owner : tag.owners)
      (is_reported ? with_log : with_ready).insert(KeyOf(tag.ns, owner.name));
  }
  std::map<state::Key, Replicas> templates;
  for (size_t i = 0; i < pods.size(); ++i) {
    const auto tag = pods.Tag(i);
    const auto is_divided = [&](const model::Owner& owner) {
      const auto key = KeyOf(tag.ns, owner.name);
      return with_log.contains(key) && with_ready.contains(key);
    };
    if (std::ranges::none_of(tag.owners, is_divided)) continue;
    const auto pod = pods.Share(i);
    const auto* owner = pod->meta.Controller();
    // The Pods of a Job or an operator may each have work of their own.
    if (owner == nullptr || !model::ParseWorkloadKind(owner->kind) ||
        model::TraitsOf(owner->kind).runs_to_completion || pod->spec.node.empty() || pod->meta.deleted ||
        pod->IsFinished())
      continue;
    auto& replicas = templates[KeyOf(tag.ns, owner->name, model::RevisionOf(pod->meta).hash)];
    replicas.owner = &model::TraitsOf(owner->kind);
    const auto report = reported.find(KeyOf(tag.ns, tag.name));
    replicas.Add(*pod, report == reported.end() ? nullptr : report->second, now);
  }
  NodeLabels labels(feed);
  for (const auto& [name, replicas] : templates) {
    const auto where = WhereTheyFail(replicas, labels);
    if (!where) continue;
    for (auto* report : replicas.failing) report->finding.Extend("", TextOf(*where));
  }
}

}  // namespace podstall::inspector
