#pragma once

#include <prometheus/metric_family.h>

#include "config/config.h"
#include "engine/engine.h"
#include "watch/watches.h"

namespace podstall::controller {

// The controller between two rounds of its work. It is valid during the subscriber's call.
struct Turn {
  const engine::Engine& engine;
  watch::Watches& watches;
  WallTime now;
  MaybeTime current_at;       // When the engine was last up to date; `now` if it is.
  bool everywhere = true;     // No namespace was behind then, and no decision was left.
  bool reading_logs = false;  // A read is under way, or due. Its end brings a turn.
  // For a subscriber with long work, to call often. If other work has waited, it takes further turns from
  // within this one, and returns true: the engine may then have changed.
  std::function<bool()> catch_up;
  // As LogQueue::Refresh.
  std::function<void(std::span<const state::LogRequest>)> refresh_logs;
};

// Whatever runs beside the controller. It is called on every replica, on the controller's thread, and must
// not block.
class Subscriber {
 public:
  virtual ~Subscriber() = default;

  virtual void On(const engine::Transition& /*transition*/) {}
  // At the start and after each reload.
  virtual void Configure(const config::Config& /*config*/) {}
  // At least once a second, and after Controller::Wake.
  virtual void OnTurn(const Turn& /*turn*/) {}
  // What it adds to /metrics.
  [[nodiscard]] virtual std::vector<prometheus::MetricFamily> Collect() const { return {}; }
};

}  // namespace podstall::controller
