#pragma once

#include "engine/episode.h"
#include "engine/groups.h"

namespace podstall::engine {

// Follows every stall from its beginning to its end, whatever that is. An Output hears only of what deserves
// an Event. It is called on the Engine's thread, and must not block.
class Journal {
 public:
  // What a Pod or an owner keeps for the Journal, so that the Journal keeps nothing for each of them.
  struct Ticket {
    uint64_t entry : 61 = 0;
    bool open : 1 = false;  // Between Stalled and Ended.
    bool pod : 1 = false;
    bool failed : 1 = false;
  };

  struct Stall {
    Key key;  // Of the Pod or owner.
    const TopOwner& workload;
    const Episode& episode;
    const roots::Chain* chain = nullptr;  // Null while it is not known.
    bool pod = false;
    MaybeTime created;  // Of the Pod or owner.
    MaybeTime failed;   // When it failed for good, if it has.
  };

  enum class Ending : uint8_t {
    kRecovered,
    kDeleted,
    kFailed,
    kUnknown,  // It vanished unseen, or is no longer judged as it was.
  };

  virtual ~Journal() = default;

  // At each decision that finds it stalled.
  virtual void Stalled(Ticket& ticket, const Stall& stall, WallTime now) = 0;
  // For an open ticket. Without a time, it ended when the Engine was last up to date.
  virtual void Ended(Ticket& ticket, Ending ending, MaybeTime at) = 0;
};

}  // namespace podstall::engine
