#pragma once

#include <memory>

#include "diagnosis/evidence.h"
#include "engine/metrics_snapshot.h"
#include "engine/output.h"
#include "engine/policy.h"

namespace podstall::engine {

class TrackerState;

// Which evidence is at hand in full. What is not is never taken to be absent.
struct Sight {
  bool events = false, nodes = false, owners = false;
  std::vector<std::string> lost_namespaces;  // Their Pods cannot be seen, so nothing is decided there.
  [[nodiscard]] bool Sees(const std::string& ns) const {
    return std::ranges::count(lost_namespaces, ns) == 0;
  }
  bool operator==(const Sight&) const = default;
};

struct EngineOptions {
  WallTime started;  // Exits before this are not counted in the figures.
  size_t max_evidence_bytes = size_t{20} << 20;
  bool explain = false;  // Calls Output::Judged, and keeps each finding's evidence.
  int server_minor = 35;
};

// A set of objects that one list returns in full.
struct Scope {
  enum class Kind : uint8_t { kPods, kEvents, kNodes, kNamespaces, kOwners };
  Kind kind = Kind::kPods;
  std::string ns;  // Empty for all.
  model::WorkloadKind owner_kind = model::WorkloadKind::kReplicaSet;
};

// Names a version of a Pod. For an owner, only the namespace is set.
struct PodVersion {
  std::string ns, name, uid, resource_version;
};

// Follows every Pod and owner through its state machine. It reads no clock and does no I/O; one thread
// uses it. News is only noted, and nothing is concluded until Advance, which the caller holds back
// while the news may be incomplete.
class Engine {
 public:
  // `output` must outlive the Engine.
  Engine(Policy policy, Output& output, EngineOptions options);
  ~Engine();

  // `live` says that the change has only just happened.
  void Apply(const model::Pod& pod, bool live, WallTime now);
  // The same, and quicker if the caller still holds `pod` at the next Advance.
  void Apply(const std::shared_ptr<const model::Pod>& pod, bool live, WallTime now);
  void Apply(const model::Reference& about, diagnosis::EventFact fact);
  void Apply(const model::Node& node);
  void Apply(const model::Namespace& ns);
  void Apply(const model::Workload& owner, WallTime now);
  void Remove(Scope::Kind kind, const model::Meta& meta);

  // Whatever in `scope` was not applied between the two calls has been deleted.
  [[nodiscard]] uint32_t BeginList();
  void EndList(const Scope& scope, uint32_t list_number);

  void SetSight(const Sight& sight);
  void SetPolicy(Policy policy);
  // For a replica that takes the lead: believes what is published, and publishes what is not.
  void Resume();

  // Makes up to `most` of the decisions that are due.
  void Advance(WallTime now, size_t most = SIZE_MAX);
  // When Advance next has something to do; in the past if it has now.
  [[nodiscard]] MaybeTime NextDeadline() const;
  // Up to `most` of the objects whose decision is due to time alone.
  [[nodiscard]] std::vector<PodVersion> Overdue(WallTime now, size_t most) const;

  [[nodiscard]] MetricsSnapshot Metrics() const;

 private:
  std::unique_ptr<TrackerState> state_;
};

}  // namespace podstall::engine
