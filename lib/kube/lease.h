#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "base/time.h"
#include "kube/request.h"

namespace podstall::kube {

// The spec of a Lease. Its times are another machine's, so they are kept as text and only ever compared for
// equality.
struct LeaseRecord {
  std::string holder;
  std::chrono::seconds duration{};
  std::string acquire_time;
  std::string renew_time;
  int32_t transitions = 0;

  bool operator==(const LeaseRecord&) const = default;
};

// One candidate's decisions in a leader election, by client-go's rules. Reads no clock and does no I/O.
class Election {
 public:
  using Time = std::chrono::steady_clock::time_point;

  Election(std::string identity, std::chrono::seconds duration);

  // Takes in the record just read, or nothing if there is no Lease. Returns the record to write in order to
  // lead, or nothing while another's lease runs. That runs from when we first saw its record.
  [[nodiscard]] std::optional<LeaseRecord> Claim(const std::optional<LeaseRecord>& seen, Time now,
                                                 WallTime wall);

  // The record to write in order to hand over. Nothing unless `seen` is ours.
  [[nodiscard]] std::optional<LeaseRecord> Release(const LeaseRecord& seen, WallTime wall) const;

 private:
  std::string identity_;
  std::chrono::seconds duration_;
  LeaseRecord last_seen_;
  Time changed_at_;
};

class Client;

struct LeaseOptions {
  std::string ns;
  std::string name;
  std::string identity;  // Unique among the candidates.

  // The timings of Kubernetes' own controllers. A killed leader is replaced within lease_duration plus
  // two polls, about 24 s.
  std::chrono::seconds lease_duration = 15s;
  Duration renew_deadline = 10s;
  Duration retry_period = 2s;

  // Both optional, and called on the elector's thread, which they must not block. Changes alternate,
  // starting with true. The elector logs both by itself.
  std::function<void(bool leading)> on_change;
  std::function<void(const Failure&)> on_failure;
};

// Competes for a Lease on a thread of its own, and again after losing it. `client` must outlive it.
class LeaderElector {
 public:
  LeaderElector(Client& client, LeaseOptions options);
  // Stops, and waits for the thread.
  ~LeaderElector() = default;

  void Start();

  // Ends the election, and releases the Lease if held, giving that one second at most. Stop writing first.
  void request_stop() { thread_.request_stop(); }

  // Ask before each write. It reads the monotonic clock, so it is false once the renew deadline has
  // passed, even in a process that was paused and whose elector has yet to notice. Safe from any thread.
  [[nodiscard]] bool IsLeader() const { return std::chrono::steady_clock::now() < leads_until_.load(); }

 private:
  Client& client_;
  LeaseOptions options_;
  std::atomic<std::chrono::steady_clock::time_point> leads_until_{};
  std::jthread thread_;  // Last, so that it ends before what it uses.
};

}  // namespace podstall::kube
