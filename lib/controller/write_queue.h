#pragma once

#include <absl/container/node_hash_map.h>

#include "base/fairness.h"
#include "base/weak_pool.h"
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
  // Drops a deleted Pod's annotations, and in a backlog its Events too.
  void Gone(const std::string& ns, const std::string& uid);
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
  // The Events that caps and backlogs have dropped since the last call.
  [[nodiscard]] size_t TakeDropped() { return std::exchange(dropped_, 0); }

 private:
  using Key = state::Key;

  // Events and annotations back off apart, so that a refusal of one does not hold up the other.
  struct Retry {
    int failures = 0;
    WallTime not_before;
  };
  // What few jobs have.
  struct Extras {
    std::vector<EventDraft> events;
    Retry event_retry, annotations_retry;
    MaybeTime parked_until;
  };
  // What the jobs of replicas share.
  struct Common {
    std::string api_version, kind, ns;
    engine::StallAnnotations annotations;  // But for their `since`.
    bool operator==(const Common&) const = default;
  };
  // All that is to be written to one object. Every Pod of a cluster may have one.
  struct Job {
    std::shared_ptr<const Common> common;
    std::string name, uid, since;
    Key workload = 0;
    int64_t place = 0;  // In its workload's line. 0 while it is not in line.
    std::unique_ptr<Extras> extras;
    bool annotate = false, in_flight = false;

    Extras& MakeExtras();
    [[nodiscard]] Key ns() const { return state::KeyOf(common->ns); }
    [[nodiscard]] size_t events() const { return extras ? extras->events.size() : 0; }
    // When its next write may be tried.
    [[nodiscard]] WallTime Due() const;
  };

  Job& SetJob(Key key, const engine::Report& report, engine::StallAnnotations annotations);
  // Puts the job in line, parks it until its retry, or drops it if it is done.
  void Place(Key key, WallTime now, bool first = false);
  void DropEvents(Key key);
  // Counts one request against the rate.
  void Pay(WallTime now);
  void LimitDebt(WallTime now);
  [[nodiscard]] WallTime Affordable() const;
  [[nodiscard]] bool Admit(Key cap, WallTime now);

  config::Writes limits_;
  absl::node_hash_map<Key, Job> jobs_;
  WeakPool<Common> commons_;
  Turns<Key, Turns<Key, absl::btree_set<std::pair<int64_t, Key>>>>
      turns_;  // By namespace, workload and place.
  int64_t last_place_ = 0;
  absl::btree_set<std::pair<WallTime, Key>> retries_;
  Shares<Key, Key> parked_, with_events_;                          // Jobs, by namespace.
  absl::flat_hash_map<Key, std::vector<WallTime>> recent_events_;  // By workload and cause.
  size_t dropped_ = 0;
  WallTime next_pruning_, latest_;
  // When the requests so far would end, at the steady rate.
  std::chrono::sys_time<std::chrono::microseconds> paid_until_;
};

}  // namespace podstall::controller
