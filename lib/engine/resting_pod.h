#pragma once

#include "base/delta.h"
#include "base/weak_pool.h"
#include "engine/groups.h"
#include "engine/startup_tracker.h"
#include "revisions/store.h"

namespace podstall::engine {

// A Pod that is not settled, with all that its decisions read and change.
struct OpenPod {
  PodMachine machine{std::nullopt};
  std::shared_ptr<const model::Pod> pod;  // Null while the machine only waits to settle.
  // Hashes of the annotations last asked for, and of those that the Pod had then. The request is not
  // repeated until one of them changes.
  std::optional<std::pair<size_t, size_t>> asked;
  StartupNotes startup;
  bool warned = false;
};

// What stalled replicas have in common.
struct SharedStall {
  Episode episode;  // But for its `since`.
  revisions::RevisionStore::Ref revision;
  bool operator==(const SharedStall&) const = default;
};

using StallPool = WeakPool<SharedStall>;

// An OpenPod between its decisions, in a tenth of the memory. On the worst day every Pod is one.
class RestingPod {
 public:
  RestingPod() = default;
  RestingPod(OpenPod&& open, Siblings& siblings, StallPool& stalls);

  // Without `with_pod`, for a caller that has a newer version of it.
  [[nodiscard]] OpenPod Open(bool with_pod = true) const;

  // These need no unpacking.
  [[nodiscard]] bool has_pod() const { return !name_and_node().empty(); }
  [[nodiscard]] const SharedStall* stall() const { return stall_.get(); }
  [[nodiscard]] std::optional<diagnosis::Stage> stage() const { return stage_; }
  // As PodMachine::since, and WallTime::max() where that has none.
  [[nodiscard]] WallTime since() const { return since_; }
  [[nodiscard]] bool has_crashed() const { return has_crashed_; }
  // "NAME NODE": in order of the Pods' names.
  [[nodiscard]] std::string_view name_and_node() const { return bytes_.label(); }

 private:
  Delta bytes_;
  std::shared_ptr<const SharedStall> stall_;
  model::SharedDetails details_;
  WallTime since_ = WallTime::max();
  std::optional<diagnosis::Stage> stage_;
  bool has_crashed_ = false;
};

}  // namespace podstall::engine
