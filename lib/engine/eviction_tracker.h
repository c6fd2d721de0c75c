#pragma once

#include <absl/container/node_hash_map.h>

#include "diagnosis/evictions.h"
#include "engine/deadline_queue.h"
#include "engine/journal.h"
#include "engine/metrics_builder.h"

namespace podstall::engine {

// The owners whose Pods were evicted lately, and the stalls of those where that goes on. It remembers Pods
// that are gone, because StatefulSets and DaemonSets delete their failed ones. The arguments must outlive it.
// Methods without a comment are as in PodTracker.
class EvictionTracker {
 public:
  EvictionTracker(const Policy& policy, const state::ClusterState& state, const Groups& groups,
                  DeadlineQueue& queue, Output& output, Journal* journal)
      : policy_(policy), state_(state), groups_(groups), queue_(queue), output_(output), journal_(journal) {}

  void Put(const model::Pod& pod, WallTime now);
  void Put(const model::Event& event, WallTime now);
  // The owner with this group key has changed, or is gone.
  void WakeOwner(Key group);
  void Decide(Key key, WallTime now);
  void WakeAll(bool resume);

  [[nodiscard]] bool Has(Key key) const { return owners_.contains(key); }
  [[nodiscard]] std::vector<Key> Unsettled(std::string_view ns) const;
  [[nodiscard]] std::optional<Report> Explain(Key key, const state::ClusterView& view, WallTime now) const;
  [[nodiscard]] const std::string& NamespaceOf(Key key) const { return owners_.at(key).pod.ns; }
  void AddTo(MetricsBuilder& metrics) const;

 private:
  // Filed by name, because an Event knows no more of a Pod's owner than the Pod's name shows.
  struct Owner {
    model::Owner self;  // Empty until one of its Pods is seen, or podstall's own Event about it.
    model::Meta pod;    // The labels and annotations of its newest Pod, for the limits.
    diagnosis::EvictionHistory history;
    std::optional<Episode> episode;
    Journal::Ticket ticket;
    bool resumed = true;
  };

  struct Outcome {
    std::optional<diagnosis::EvictionLoop> loop;

    std::optional<Episode> recovered;
    bool announce = false;
  };

  // Null unless the owner is known, and still wants Pods.
  [[nodiscard]] const Group* GroupOf(const Owner& owner) const;
  [[nodiscard]] Report ReportOn(const Owner& owner) const;
  [[nodiscard]] Outcome Step(Owner& owner, const state::ClusterView& view, WallTime now) const;
  void Record(Key key, Owner& owner, const Outcome& outcome, WallTime now);

  const Policy& policy_;
  const state::ClusterState& state_;
  const Groups& groups_;
  DeadlineQueue& queue_;
  Output& output_;
  Journal* journal_;  // May be null.
  absl::node_hash_map<Key, Owner> owners_;
};

}  // namespace podstall::engine
