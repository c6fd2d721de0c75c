#pragma once

#include <memory>

#include "model/kinds.h"

namespace podstall::state {

// How far what is known of one kind can be relied on.
enum class SyncStatus : uint8_t {
  kUnwatched,  // Nothing has asked for this kind.
  kBehind,     // Its watch is starting, or has failed and may have missed changes.
  kRefused,    // The API server refuses to list or watch it.
  kPartial,    // The objects at hand are current, but there may be others, as with a saved file.
  kCurrent,
};

// What watches, lists and files fill. An empty `ns` stands for all namespaces.
class Sink {
 public:
  virtual ~Sink() = default;

  // `live` says that the change has only just happened.
  virtual void Put(const std::shared_ptr<const model::Object>& object, bool live, WallTime now) = 0;
  // Of `meta`, only the name, namespace and UID count.
  virtual void Remove(model::Kind kind, const model::Meta& meta) = 0;
  // Whatever of this kind and namespace was not put between the two calls has been deleted.
  [[nodiscard]] virtual uint32_t BeginList() = 0;
  virtual void EndList(model::Kind kind, const std::string& ns, uint32_t list_number) = 0;
  virtual void SetSync(model::Kind kind, const std::string& ns, SyncStatus status) = 0;
};

}  // namespace podstall::state
