#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <list>

#include "base/delta.h"
#include "config/config.h"
#include "engine/report.h"
#include "state/key.h"

namespace podstall::controller {

struct EventDraft {
  bool warning = true;
  std::string_view reason;  // Points to a constant.
  std::string name, message;
  std::string about_uid;
  WallTime time;
};

// One request.
struct Write {
  state::Key key = 0;
  std::string api_version, kind, ns, name, uid;
  std::optional<EventDraft> event;  // Without one, it writes `annotations`.
  engine::StallAnnotations annotations;
};

// Decides what is written when. It keeps only the newest annotations for each Pod, caps Events and paces
// requests. Namespaces take turns, and so do the workloads of each: none gets a second write before the
// others have had their first. It reads no clock and does no I/O, and is not safe across threads.
class WriteQueue {
 public:
  explicit WriteQueue(config::Writes limits) : limits_(limits) {}
  void SetLimits(config::Writes limits) { limits_ = limits; }

  // False if a cap drops the Event.
  bool AddEvent(const engine::Report& report, EventDraft event);
  void Annotate(const engine::Report& pod, engine::StallAnnotations annotations);
  // Drops a deleted Pod's annotations, and in a backlog its Events too. Returns how many of those.
  size_t Gone(const std::string& ns, const std::string& uid);
  void Clear();

  // The next write, if one may be sent now. Its object has no other until Finish.
  [[nodiscard]] std::optional<Write> Take(WallTime now);
  // Counts one request that is not queued against the rate, ahead of the queue. Returns when it may be sent.
  [[nodiscard]] WallTime Reserve(WallTime now);
  // With `retry_after`, the write has failed and is tried again, no sooner than that.
  void Finish(Write write, std::optional<Duration> retry_after, WallTime now);
  // When Take may next give something.
  [[nodiscard]] MaybeTime NextTime() const;

  // Objects with something to write.
  [[nodiscard]] size_t size() const { return jobs_.size(); }

 private:
  // Events and annotations back off apart, so that a refusal of one does not hold up the other.
  struct Retry {
    int failures = 0;
    WallTime not_before;
  };
  using Turns = std::list<state::Key>;
  // A namespace that has jobs. Here and below, `place` is valid while it is in line.
  struct Tenant {
    Turns turns;  // Its workloads that have a job in line.
    Turns::iterator place;
    size_t lines = 0, events = 0, parked = 0;
  };
  // A workload that has jobs.
  struct Line {
    state::Key key = 0, tenant = 0;
    Turns waiting;
    Turns::iterator place;
    size_t jobs = 0;
    Delta::Base base;
  };
  // What few jobs have.
  struct Extras {
    std::vector<EventDraft> events;
    Retry event_retry, annotations_retry;
    MaybeTime parked_until;
  };
  // All that is to be written to one object. Every Pod of a cluster may have one.
  struct Job {
    Line* line = nullptr;
    Turns::iterator place;
    Delta write;  // The object's names, and its annotations.
    std::unique_ptr<Extras> extras;
    bool annotate = false, in_line = false, in_flight = false;

    Extras& MakeExtras();
    [[nodiscard]] bool HasEvents() const { return extras && !extras->events.empty(); }
    // When its next write may be tried.
    [[nodiscard]] WallTime Due() const;
  };

  Job& JobOf(const engine::Report& report, state::Key key);
  Tenant& TenantOf(const Job& job) { return tenants_.at(job.line->tenant); }
  void CountEvents(const Job& job, ptrdiff_t more);
  [[nodiscard]] bool HasRoomForEvent(std::string_view ns) const;
  // Puts the job in line, parks it until its retry, or drops it if it is done.
  void Place(state::Key key, WallTime now, bool first = false);
  void Drop(state::Key key);
  // Takes the job out of its line.
  void Leave(Job& job);
  // The job whose turn it is. Its namespace and its workload go to the back.
  state::Key NextTurn();
  [[nodiscard]] WallTime Affordable() const;
  [[nodiscard]] bool Admit(state::Key cap, WallTime now);

  config::Writes limits_;
  absl::node_hash_map<state::Key, Job> jobs_;
  absl::node_hash_map<state::Key, Line> lines_;
  absl::node_hash_map<state::Key, Tenant> tenants_;
  Turns turns_;  // The namespaces that have a job in line.
  absl::btree_set<std::pair<WallTime, state::Key>> parked_;
  absl::flat_hash_map<state::Key, std::vector<WallTime>> recent_events_;  // By workload and cause.
  WallTime next_pruning_;
  size_t pending_events_ = 0;
  WallTime latest_;
  std::chrono::sys_time<std::chrono::microseconds>
      paid_until_;  // When the requests so far would end, at the steady rate.
};

}  // namespace podstall::controller
