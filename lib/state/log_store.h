#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>

#include "logs/reading.h"
#include "model/workload.h"
#include "state/key.h"

namespace podstall::state {

// A rule's question: what does the log of one run of a container say?
struct LogRequest {
  std::string ns, pod, uid, container;
  bool previous = false;              // The run is the one that takes --previous.
  bool ended = false;                 // Otherwise it still goes on.
  logs::Run run = logs::Run::kEnded;  // How to read it. One that a probe ended is read as if it hung.
  Key alike = 0;                      // Equal for the replicas that fail in the same way.
  Key own = 0;                        // Stands for this run of this Pod.
  WallTime since;                     // A reading from before this time may be of an earlier failure.
  MaybeTime started, finished;        // Of a run that has ended, on its node's clock.

  bool answered = false;         // An alike Pod's log has been read since.
  model::WorkloadName workload;  // The engine adds it.
};

// What logs have said. The log of one Pod stands for those that are alike, unless they have their own.
class LogStore {
 public:
  // A reading also stands for later runs, so that a reason does not come and go with each restart.
  static constexpr Duration kStandsFor = 15min;

  struct Answer {
    const logs::Reading* reading = nullptr;
    bool own = false;    // It is of the very run.
    bool fresh = false;  // It needs no other.
  };

  // `is_needed` tells whether any Pod still asks under a key.
  explicit LogStore(std::function<bool(Key)> is_needed) : is_needed_(std::move(is_needed)) {}

  // Returns whether alike Pods may now get another answer. With `keep_own`, the reading is also kept for its
  // run when another Pod's follows.
  bool Put(const LogRequest& request, logs::Reading reading, WallTime at, bool keep_own);
  [[nodiscard]] Answer Find(const LogRequest& request) const;

  // Whether anything will answer a request.
  bool enabled = false;
  // Whether the findings are only for someone who may see what containers write.
  bool for_user = false;

 private:
  using SharedReading = std::shared_ptr<const logs::Reading>;
  struct Entry {
    SharedReading newest;
    WallTime at;
  };

  std::function<bool(Key)> is_needed_;
  absl::flat_hash_map<Key, Entry> alike_;
  absl::flat_hash_map<Key, SharedReading> own_;
  size_t sweep_at_ = 0;
};

}  // namespace podstall::state
