#pragma once

#include <absl/container/flat_hash_map.h>

#include "model/kinds.h"
#include "revisions/history.h"

namespace podstall::revisions {

// What the controller remembers of rollouts, from watching the objects that create Pods: each workload's
// newest revision, and the few before it for as long as they may be needed.
class RevisionStore {
 public:
  // One revision of one workload.
  struct Ref {
    state::Key workload = 0;
    state::Key revision = 0;  // 0 for whichever is the newest.
    bool operator==(const Ref&) const = default;
  };
  // That of a Pod, and that of an owner whose Pods are refused.
  [[nodiscard]] static Ref RefOf(const model::Meta& pod);
  [[nodiscard]] static Ref RefOf(std::string_view kind, std::string_view ns, std::string_view name);

  // As in state::Sink.
  void Put(const model::Workload& owner, WallTime now);
  void Remove(model::Kind kind, const model::Meta& meta);

  // Whether a stall began with the rollout of its revision.
  [[nodiscard]] bool MayBlame(Ref ref, const Attempt& attempt) const;
  // For such a stall, one bounded line on what the rollout changed, with field names and images but no other
  // value. Empty if no earlier revision is known to have worked, or if no change can account for the finding.
  [[nodiscard]] std::string Describe(Ref ref, const diagnosis::Finding& finding) const;

  // The fields in which the newest revision differs from the last that worked, as "changed env DB_HOST".
  // Empty if `ref` is not the newest, or that is not known.
  [[nodiscard]] std::string ChangedFields(Ref ref) const;

  // How many revisions it remembers.
  [[nodiscard]] size_t size() const;

 private:
  struct Workload {
    RevisionHistory history;  // Never empty. Only the numbers of ReplicaSets are those that kubectl shows.
    model::Kind kind{};
    bool witnessed = false;  // The newest revision's rollout has been watched from its start.

    void Review(bool old_pods, WallTime now);
  };

  void RemoveIf(state::Key key, auto test);

  absl::flat_hash_map<state::Key, Workload> workloads_;
};

}  // namespace podstall::revisions
