#pragma once

#include <functional>
#include <map>
#include <set>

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
  MaybeTime failing_since;
  MaybeTime denied_since;  // Every attempt since this one got 401 or 403.
};

// Watches any kinds of object on one thread, and keeps track of how current each watch is. That thread
// decodes the objects and hands WatchEvents to `deliver`. The owner passes them on to Apply, on whichever
// thread may use its sink. Calls must not overlap.
class Watches {
 public:
  // `deliver` may block, but must return once the owner wants to stop. `client` must outlive the Watches.
  // With `trim`, each record is brought within model::Trim's limits. `namespaces` is how many will be
  // watched one by one.
  Watches(kube::Client& client, std::function<void(WatchEvent)> deliver, bool trim = false,
          size_t namespaces = 1);
  ~Watches();

  // Starts to watch. Events that are added after Pods wait for them, because only the Pods tell which Events
  // are worth their memory. A custom kind is kUnwatched for as long as it is not installed, and its objects
  // are removed while it is that or forbidden.
  void Add(Selection selection);
  void Apply(const WatchEvent& event, state::Sink& sink, WallTime now);

  // In the order of Add.
  [[nodiscard]] const std::vector<WatchStatus>& statuses() const { return statuses_; }
  // A scope is the namespace of a watch of Pods, which is empty for all namespaces.
  [[nodiscard]] std::string ScopeOf(const std::string& ns) const { return scopes_.contains(ns) ? ns : ""; }
  // The scopes in which too little is known to decide by. That lasts until their Pods are current, and each
  // other kind there or of the whole cluster is current, is refused, or has had its time to catch up.
  [[nodiscard]] std::set<std::string> Behind(WallTime now) const;
  // Whether any Pods are current outside these scopes.
  [[nodiscard]] bool SeesPodsOutside(const std::set<std::string>& scopes) const;
  // When a scope's watch of Pods last heard from the server; the epoch if never.
  [[nodiscard]] WallTime LastContact(const std::string& scope) const;
  // The same for the one that has been quiet longest.
  [[nodiscard]] WallTime LastContact() const;
  // When any watch, of any kind, last did.
  [[nodiscard]] WallTime LastHeard() const;

 private:
  class Watch;
  struct Scope {
    size_t pods = 0;  // The watch.
    MaybeTime current_since;
  };

  void Start(size_t index);
  void OnPodsCurrent(const std::string& ns, WallTime now);

  std::function<void(WatchEvent)> deliver_;
  const bool trim_;
  std::vector<WatchStatus> statuses_;
  std::vector<std::unique_ptr<Watch>> watches_;
  std::map<std::string, Scope> scopes_;
  bool has_seen_pods_ = false;
  kube::Informers informers_;  // Last, so that its thread ends before what it uses.
};

}  // namespace podstall::watch
