#pragma once

#include <absl/container/flat_hash_set.h>

#include "engine/owner_labels.h"
#include "engine/owner_tracker.h"
#include "revisions/survey.h"

namespace podstall::engine {

struct Filter {
  std::string ns;  // Empty for all.
  bool only_stalled = false;
  // Of Pods that were alike at their last decisions, only the one that has been so longest is decided again,
  // and its report counts the others. The time then depends on the workloads in trouble, not on their Pods.
  // This alone needs an Advance before it.
  bool summarize = false;
  // A custom resource that is reported even if its descendants tell the story, or it failed long ago.
  std::optional<model::ObjectRef> named;
  bool last_known = false;  // As for a ClusterView.
  // If set, these are the Pods that matter, by UidKey. The others get no chains, and are left out unless the
  // search for a root looks at them.
  std::optional<absl::flat_hash_set<Key>> pods;
  // Called between the steps of a long answer, and may change the engine. Returns whether it may have.
  std::function<bool()> pause = [] { return false; };
};

// What the rules lacked for an answer, in the namespaces that bear on it.
struct Asked {
  state::Unanswered kinds;
  std::vector<state::LogRequest> logs;
  state::SecretNames secrets;  // Only their metadata.
};

// Names a version of a Pod. For an owner, only the namespace is set.
struct PodVersion {
  std::string ns, name, uid, resource_version;
};

// Follows every Pod and owner through its state machine, and answers questions about them. It reads no clock
// and does no I/O; one thread uses it.
//
// Changes are only noted. Advance draws the conclusions and passes them to the subscribers, so a caller whose
// watches are behind holds it back. Queries change nothing, and need no Advance before them.
class Engine : public state::Sink {
 public:
  Engine(Policy policy, const EngineOptions& options);
  Engine(const Engine&) = delete;

  void Subscribe(Subscriber subscriber) { core_.subscribers.push_back(std::move(subscriber)); }

  // The next Advance is quicker if the caller still holds `object` then.
  void Put(const std::shared_ptr<const model::Object>& object, bool live, WallTime now) override;
  void Put(const model::Object& object, bool live, WallTime now);
  void PutWorkload(const model::Workload& workload, WallTime now);
  // For a record that the caller holds for as long as the engine lives, so that a packed copy would only add.
  void PutHeldPod(const std::shared_ptr<const model::Pod>& pod, WallTime now) {
    PutPod(pod, Arrival::kListed, true, now);
  }
  // Judges a Deployment's refusals in place of its ReplicaSets, for input that lacks those.
  void StandIn(const model::Workload& deployment, WallTime now) { owners_.Put(deployment, now); }
  void Remove(const state::Removal& removal) override;
  void SetSync(model::Kind kind, const std::string& ns, state::SyncStatus status) override;
  // Answers a request for a log, with an empty reading if it cannot be had. An engine that publishes keeps
  // none of the text.
  void PutLog(const state::LogRequest& request, logs::Reading reading, WallTime now);
  void SetPolicy(Policy policy);
  [[nodiscard]] const Policy& policy() const { return core_.policy; }
  // For a replica that takes the lead: it believes what is published, and publishes what is not.
  void Resume() { WakeAll(/*resume=*/true); }

  // Replaces the namespaces in which Advance decides nothing. What it put off in any other is overdue at
  // once.
  void Hold(Holds holds, WallTime now);

  // Makes up to `most` of the decisions that are due.
  void Advance(WallTime now, size_t most = SIZE_MAX);
  // When Advance next has something to do; in the past if it has now.
  [[nodiscard]] MaybeTime NextDeadline() const;
  // The objects among the next `most` whose decision is due because of time alone, with their namespaces.
  [[nodiscard]] std::vector<std::pair<Key, std::string_view>> Overdue(WallTime now, size_t most) const;
  [[nodiscard]] PodVersion VersionOf(Key key) const;

  // What is starting, stalled or crashing, by namespace, kind and name. Ignored objects are left out. If
  // `asked` is given, it gets what the rules asked about and the state does not have.
  [[nodiscard]] std::vector<Report> List(const Filter& filter, WallTime now, Asked* asked = nullptr) const;
  // The same for one Pod, ignored or not, or one workload or resource without Pods. Empty if nothing holds it
  // up.
  [[nodiscard]] std::optional<Report> Explain(const model::ObjectRef& object, WallTime now) const;
  // It names at most `most_pods` of the stalled Pods.
  [[nodiscard]] MetricsSnapshot Metrics(size_t most_pods = SIZE_MAX) const;
  // The same with no stalls. The workloads are those of `reports`, and those with an init container.
  [[nodiscard]] MetricsSnapshot Workloads(std::span<const Report> reports) const;
  // Finished ones too. An empty `ns` stands for all.
  [[nodiscard]] size_t CountPods(std::string_view ns) const;
  // The Pod that a report is about. Null for a workload, or if the Pod has settled.
  [[nodiscard]] std::shared_ptr<const model::Pod> PodOf(const Report& report) const;
  // For rules about an object that the engine does not follow.
  [[nodiscard]] state::ClusterView View() const { return state::ClusterView(core_.state); }
  [[nodiscard]] diagnosis::Evidence EvidenceOf(const model::Pod& pod) const;
  // What it has learned of a workload's start-up. Empty if nothing.
  [[nodiscard]] revisions::StartTimes HistoryOf(std::string_view ns,
                                                const model::WorkloadName& workload) const;
  // The same of each workload, in no order. An empty `ns` stands for all.
  [[nodiscard]] std::vector<revisions::WorkloadStartup> Startups(std::string_view ns) const;
  // If what holds `pod` began with a rollout, the line that the metrics have on what that changed.
  [[nodiscard]] std::string DescribeRollout(const model::Pod& pod, const diagnosis::Finding& finding,
                                            WallTime now) const;

 private:
  void PutPod(const std::shared_ptr<const model::Pod>& pod, Arrival arrival, bool is_held, WallTime now);
  void Decide(Key key, WallTime now);
  void WakeAll(bool resume);
  // Empty if `key` is no Pod's or owner's.
  [[nodiscard]] std::string_view NamespaceOf(Key key) const;
  // No time passes in a namespace that is held.
  [[nodiscard]] WallTime TimeOf(Key key, WallTime now) const;
  void NoteOverrides(const model::Meta& ns);
  // The reports in the filter's namespace that `wanted` takes, with their chains.
  [[nodiscard]] std::vector<Report> Gather(const Filter& filter,
                                           const std::function<bool(const Report&)>& wanted, WallTime now,
                                           Asked* asked) const;

  Core core_;
  StartupTracker startups_{core_};
  PodTracker pods_{core_};
  OwnerTracker owners_{core_, pods_};
  OwnerLabels owner_labels_{core_.policy.owner_labels};
  Holds holds_;
  std::map<std::string, absl::flat_hash_set<Key>, std::less<>> put_off_;  // By namespace.
  bool wake_all_ = false;  // Many watches change at once, so the waking is left to Advance.
};

}  // namespace podstall::engine
