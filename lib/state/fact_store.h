#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <functional>
#include <span>

#include "state/event_fact.h"
#include "state/key.h"

namespace podstall::state {

// What Events told about every object, within a budget. An Event can arrive before its Pod, so facts about
// unknown and healthy objects are kept too. They are the first to go when the budget is used up, and
// the namespace that has the most loses first.
class FactStore {
 public:
  // `is_needed` tells whether a diagnosis now depends on an object's facts.
  FactStore(size_t max_bytes, std::function<bool(Key)> is_needed)
      : max_bytes_(max_bytes), is_needed_(std::move(is_needed)) {}

  // Returns false if the Event tells nothing of use.
  bool Add(Key key, const model::Event& event);
  // Valid until the next change.
  [[nodiscard]] std::span<const EventFact> Of(Key key) const;
  // Drops all of an object's facts, or those of one kind.
  void Forget(Key key, std::optional<FactKind> kind = std::nullopt);
  // The Pods with facts that are named like those of the Job, whether or not they still exist.
  [[nodiscard]] std::vector<Key> PodsNamedAfter(std::string_view ns, std::string_view job) const;

  [[nodiscard]] size_t bytes() const { return bytes_; }

 private:
  struct Bundle {
    std::vector<EventFact> facts;
    uint64_t touched = 0;
    Key ns = 0;
    std::array<Key, 2> jobs{};  // Whose Pod it may be, by its name: a plain Job's, or an indexed one's.
  };

  [[nodiscard]] static size_t BytesOf(const Bundle& bundle);
  void Evict();

  size_t max_bytes_;
  std::function<bool(Key)> is_needed_;
  absl::flat_hash_map<Key, Bundle> bundles_;
  size_t bytes_ = 0;
  uint64_t additions_ = 0;
};

}  // namespace podstall::state
