#pragma once

#include <algorithm>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/time.h"

namespace podstall::ui {

// Keeps values that take time to make, so that many readers cost no more than one and a slow value delays
// none of them. A value is made again, on a thread of its own, when it is asked for and has aged. Safe from
// any thread. The destructor waits for what is being made.
template <class Value>
class Refresher {
 public:
  using Shared = std::shared_ptr<const Value>;

  // `patience` is how long a reader waits where there is no last value.
  Refresher(Duration lifetime, Duration patience) : lifetime_(lifetime), patience_(patience) {}

  // Null if there is none yet. Throws what `make` threw.
  [[nodiscard]] Shared Get(const std::string& key, std::function<Value()> make) {
    std::unique_lock lock(mutex_);
    for (auto& [name, entry] : entries_) {
      if (IsReady(entry.next, 0s)) entry.last = std::exchange(entry.next, {}).get();
      if (entry.last && Clock::now() > entry.last->ages_at + kLongestKept) entry.last.reset();
    }
    std::erase_if(entries_, [&](const auto& entry) {
      return !entry.second.next.valid() &&
             (!entry.second.last || (entries_.size() >= kMostKept && entry.first != key));
    });
    if (entries_.size() >= kMostKept && !entries_.contains(key)) return nullptr;

    auto& entry = entries_[key];
    if (entry.last && Clock::now() < entry.last->ages_at) return entry.last->Take();
    if (!entry.next.valid())
      entry.next = std::async(std::launch::async, [this, make = std::move(make)] { return Make(make); });
    const Entry seen = entry;
    lock.unlock();
    if (IsReady(seen.next, seen.last ? std::min(kBriefly, patience_) : patience_))
      return seen.next.get().Take();
    return seen.last ? seen.last->Take() : nullptr;
  }

  // Whether a value that Get has given has a successor, or is about to.
  [[nodiscard]] bool HasNewer(const std::string& key, const Value& given) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end()) return false;
    const auto& [last, next] = found->second;
    if (next.valid()) return !IsReady(next, 0s) || next.get().value.get() != &given;
    return last && last->value.get() != &given;
  }

 private:
  using Clock = std::chrono::steady_clock;
  // The longest that a reader waits for a newer value before it takes the last one.
  static constexpr Duration kBriefly = 80ms;
  static constexpr size_t kMostKept = 32;
  static constexpr Duration kLongestKept = 10s;  // After it has aged.
  static constexpr Duration kLongestRest = 5s;

  struct Made {
    Shared value;
    std::exception_ptr error;
    Clock::time_point ages_at;

    [[nodiscard]] Shared Take() const {
      if (error) std::rethrow_exception(error);
      return value;
    }
  };
  struct Entry {
    std::optional<Made> last;
    std::shared_future<Made> next;
  };

  [[nodiscard]] static bool IsReady(const std::shared_future<Made>& made, Duration wait) {
    return made.valid() && made.wait_for(wait) == std::future_status::ready;
  }

  // What is slow to make lasts longer.
  [[nodiscard]] Made Make(const std::function<Value()>& make) const {
    const auto began = Clock::now();
    Made made;
    try {
      made.value = std::make_shared<const Value>(make());
    } catch (const std::exception&) {
      made.error = std::current_exception();
    }
    const auto rest = std::chrono::duration_cast<Duration>(4 * (Clock::now() - began));
    made.ages_at = Clock::now() + std::max(lifetime_, std::min(rest, kLongestRest));
    return made;
  }

  const Duration lifetime_, patience_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace podstall::ui
