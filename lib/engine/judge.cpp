#include "engine/judge.h"

#include <set>

#include "engine/engine.h"

namespace podstall::engine {
namespace {

class Collector : public Output {
 public:
  // Two revisions of a workload can both be refused. The one that has stalled stands for it.
  void Judged(const Report& report) override {
    auto& known = reports[{report.ns, report.kind, report.name, report.uid}];
    if (!known.stalled) known = report;
  }

  std::map<std::tuple<std::string, std::string, std::string, std::string>, Report> reports;
};

// Files that were trimmed or written by hand may lack UIDs. Names stand in for them.
class Uids {
 public:
  template <class Record>
  Record Complete(std::string_view kind, Record record) {
    auto& meta = record.meta;
    if (meta.uid.empty()) {
      meta.uid = Made(kind, meta.name);
      made_.insert(meta.ns + meta.uid);
    }
    known_[meta.ns + Made(kind, meta.name)] = meta.uid;
    for (auto& owner : meta.owners) owner.uid = Of(meta.ns, owner.kind, owner.name, owner.uid);
    return record;
  }

  [[nodiscard]] std::string Of(const std::string& ns, std::string_view kind, std::string_view name,
                               const std::string& uid) const {
    const auto made = Made(kind, name);
    if (!uid.empty() && !made_.contains(ns + made)) return uid;
    const auto known = known_.find(ns + made);
    return known == known_.end() ? made : known->second;
  }

 private:
  static std::string Made(std::string_view kind, std::string_view name) {
    return std::string("/").append(kind).append("/").append(name);
  }

  std::map<std::string, std::string> known_;
  std::set<std::string> made_;
};

}  // namespace

std::vector<Report> Judge(const model::Snapshot& snapshot, const Policy& policy, WallTime now) {
  Collector collector;
  Engine engine(policy, collector,
                {.started = now,
                 .max_evidence_bytes = SIZE_MAX,
                 .explain = true,
                 .server_minor = snapshot.server_minor});
  engine.SetSight(
      {snapshot.has_events, snapshot.all_nodes, snapshot.all_owners || !snapshot.workloads.empty()});
  for (const auto& node : snapshot.nodes) engine.Apply(node);
  for (const auto& ns : snapshot.namespaces) engine.Apply(ns);

  Uids uids;
  std::set<std::string> with_children;
  for (const auto& workload : snapshot.workloads) {
    if (const auto* parent = workload.meta.Controller()) with_children.insert(parent->uid);
  }
  for (const auto& workload : snapshot.workloads) {
    // A Deployment repeats its ReplicaSet's refusal, and speaks for it where that was not saved.
    if (workload.kind == model::WorkloadKind::kDeployment && with_children.contains(workload.meta.uid))
      continue;
    engine.Apply(uids.Complete(Name(workload.kind), workload), now);
  }
  // Events go in before their Pods, so that each Pod is read in their light.
  for (const auto& pod : snapshot.pods) uids.Complete("Pod", model::Pod{pod.meta});
  for (const auto& event : snapshot.events) {
    auto fact = diagnosis::ToFact(event);
    if (!fact) continue;
    auto about = event.about;
    if (about.ns.empty()) about.ns = event.meta.ns;
    about.uid = uids.Of(about.ns, about.kind, about.name, about.uid);
    engine.Apply(about, *std::move(fact));
  }
  for (const auto& pod : snapshot.pods) engine.Apply(uids.Complete("Pod", pod), /*live=*/false, now);
  engine.Advance(now);

  std::vector<Report> reports;
  for (auto& [name, report] : collector.reports) {
    report.since = std::min(report.since, now);
    reports.push_back(std::move(report));
  }
  return reports;
}

}  // namespace podstall::engine
