#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <functional>

#include "diagnosis/evidence.h"
#include "engine/key.h"

namespace podstall::engine {

// The facts about every object, within a budget. It keeps those about objects that it has not seen or
// that are well, because an Event can be ahead of its Pod; they are the first to go.
class FactStore {
 public:
  // `is_needed` tells whether a diagnosis now hangs on an object's facts.
  FactStore(size_t max_bytes, std::function<bool(Key)> is_needed)
      : max_bytes_(max_bytes), is_needed_(std::move(is_needed)) {}

  // Returns the key that the fact is filed under.
  Key Add(const model::Reference& about, diagnosis::EventFact fact);
  void AppendTo(std::vector<diagnosis::EventFact>& facts, Key key) const;
  // All of an object's facts, or those with one sign.
  void Forget(Key key, std::optional<diagnosis::FactKind> kind = std::nullopt);

  // The facts about each Pod that is named like one of the Job's, whether or not it still exists.
  [[nodiscard]] std::vector<std::vector<diagnosis::EventFact>> OfJobPods(std::string_view ns,
                                                                         std::string_view job) const;

  [[nodiscard]] size_t bytes() const { return bytes_; }

 private:
  struct Bundle {
    std::vector<diagnosis::EventFact> facts;
    uint64_t touched = 0;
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

}  // namespace podstall::engine
