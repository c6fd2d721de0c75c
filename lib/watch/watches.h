#pragma once

#include <functional>

#include "kube/informer.h"
#include "state/sink.h"
#include "watch/selection.h"

namespace podstall::watch {

// Something that happened to one watch.
struct WatchEvent {
  struct ListBegan {};
  struct ListEnded {};
  struct CaughtUp {};
  struct Skipped {};  // An object could not be read.
  struct Changed {
    std::shared_ptr<const model::Object> object;
    bool live = false;
  };
  struct Deleted {
    std::string ns, name, uid;
  };

  size_t watch = 0;
  std::variant<ListBegan, ListEnded, CaughtUp, Skipped, Changed, Deleted, kube::Failure> what;
};

struct WatchStatus {
  Selection selection;
  state::SyncStatus sync = state::SyncStatus::kBehind;
  bool has_worked = false;
  std::optional<kube::Failure> failure;  // The newest since it last worked.
  MaybeTime denied_since;                // Every attempt since then got 401 or 403.
};

// Watches any kinds of object on one thread, and keeps track of how current each watch is. That thread
// decodes the objects and hands WatchEvents to `deliver`. The owner passes them on to Apply, on whichever
// thread may use its sink. Calls must not overlap.
class Watches {
 public:
  // `deliver` may block, but must return once the owner wants to stop. `client` must outlive the Watches.
  // With `trim`, each record is brought within model::Trim's limits.
  Watches(kube::Client& client, std::function<void(WatchEvent)> deliver, bool trim = false);
  ~Watches();

  // Starts to watch. Events that are added after Pods wait for them, because only the Pods tell which Events
  // are worth their memory.
  void Add(Selection selection);
  void Apply(const WatchEvent& event, state::Sink& sink, WallTime now);

  // In the order of Add.
  [[nodiscard]] const std::vector<WatchStatus>& statuses() const { return statuses_; }
  // Whether enough is known to decide by: Pods are current, and each other kind is current, is refused, or
  // has had its time to catch up.
  [[nodiscard]] bool CanDecide(WallTime now) const;
  // When the watch of Pods that has been quiet longest last heard from the server; the epoch if never.
  [[nodiscard]] WallTime LastContact() const;

 private:
  class Watch;

  void Start(size_t index);
  void OnPodsCurrent(WallTime now);

  std::function<void(WatchEvent)> deliver_;
  const bool trim_;
  std::vector<WatchStatus> statuses_;
  std::vector<std::unique_ptr<Watch>> watches_;
  MaybeTime pods_current_since_;
  kube::Informers informers_;  // Last, so that its thread ends before what it uses.
};

}  // namespace podstall::watch
