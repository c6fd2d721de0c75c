#pragma once

#include <mutex>
#include <stop_token>

#include "controller/subscriber.h"
#include "kube/client.h"
#include "ui/refresher.h"
#include "ui/source.h"

namespace podstall::ui {

// How far a controller's engine is in touch with the cluster. A quiet watch takes up to a minute to notice a
// server that hangs, so while somebody reads the page, this asks for the server's version every few seconds.
// Safe from any thread.
class Contact {
 public:
  // `client` must outlive it.
  Contact(kube::Client& client, std::stop_token stop) : client_(client), stop_(std::move(stop)) {}

  void Note(const controller::Turn& turn);
  // Sets the at, state, since, problem and missing of `status`. It may wait for the server.
  void Describe(Status& status);
  // Whether a watch that had worked has fallen behind.
  [[nodiscard]] bool HasLapse();

 private:
  // Why the server does not answer, or "".
  [[nodiscard]] std::string Probe();
  [[nodiscard]] std::string ProbeIfQuiet();

  static constexpr Duration kProbeTimeout = 4s;

  kube::Client& client_;
  const std::stop_token stop_;

  std::mutex mutex_;  // For the five below.
  std::vector<watch::WatchStatus> watches_;
  WallTime noted_at_;
  MaybeTime current_at_;  // When the engine was last up to date.
  WallTime heard_at_;     // From the server, by a watch or a probe.
  MaybeTime lost_at_;     // Set until it is live again.

  Refresher<std::string> probes_{2s, kProbeTimeout + 1s};  // Last, since its thread uses the rest.
};

// Whether a watch of a custom kind has been failing for some time. That alone is no outage: its conversion
// webhook is down with its operator.
[[nodiscard]] bool HasLostCustomKind(const controller::Turn& turn);

}  // namespace podstall::ui
