#pragma once

#include <memory>

#include "model/kinds.h"
#include "state/key.h"

namespace podstall::state {

// How far what is known of one kind can be relied on.
enum class SyncStatus : uint8_t {
  kUnwatched,  // Nothing has asked for this kind.
  kBehind,     // Its watch is starting, or has failed and may have missed changes.
  kForbidden,  // The API server refuses to list or watch it.
  kPartial,    // The objects at hand are current, but there may be others, as with a saved file.
  kSynced,
};

// An object that has been deleted.
struct Removal {
  model::Kind kind{};
  Key key = 0;          // Its UidKey.
  model::Meta meta;     // Only its name and namespace count. A Pod that is `missed` has neither.
  bool missed = false;  // Only a relist has shown it, so it is not known when or how.

  [[nodiscard]] static Removal Of(model::Kind kind, const model::Meta& meta) {
    return {kind, UidKey(Name(kind), meta.ns, meta.uid), meta};
  }
};

// What watches, lists and files fill. An empty `ns` stands for all namespaces.
class Sink {
 public:
  virtual ~Sink() = default;

  // `live` says that the change has only just happened.
  virtual void Put(const std::shared_ptr<const model::Object>& object, bool live, WallTime now) = 0;
  virtual void Remove(const Removal& removal) = 0;
  virtual void SetSync(model::Kind kind, const std::string& ns, SyncStatus status) = 0;
};

}  // namespace podstall::state
