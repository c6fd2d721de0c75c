#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "config/config.h"
#include "controller/config_source.h"
#include "controller/writer.h"
#include "engine/engine.h"
#include "model/kinds.h"
#include "watch/watches.h"

namespace podstall::controller {

struct Options {
  std::string listen;  // Empty to serve no metrics and no health.
  std::string version;
  std::string identity;  // Of this replica.
  bool dry_run = false;
  bool leader_elect = false;
  std::string lease_namespace, lease_name;
  bool count_past_exits = false;       // Of init containers, as far as the Pods still show them.
  engine::Journal* journal = nullptr;  // It hears from every replica, and must outlive the Controller.
};

// The controller between two rounds of its work. It is valid during the hook's call.
struct Turn {
  const engine::Engine& engine;
  watch::Watches& watches;
  WallTime now;
  MaybeTime current_at;    // When the engine was last up to date; `now` if it is.
  bool everywhere = true;  // No namespace was behind then, and no decision was left.
};

// For what runs beside the controller. Each is optional, and is called on every replica.
struct Hooks {
  // Every version of every watched Pod, on the controller's thread. It must not block.
  std::function<void(const model::Pod&)> on_pod;
  // At the start and after each reload, on the controller's thread.
  std::function<void(const config::Config&)> on_config;
  // At least once a second, and after Wake, on the controller's thread.
  std::function<void(const Turn&)> on_turn;
  // Added to /metrics, from the listener's threads.
  std::vector<std::shared_ptr<const prometheus::Collectable>> metrics;
};

// Joins the watches, the engine, the writer and the listener.
class Controller {
 public:
  // Starts to serve. Throws Error if the address cannot be bound. `client` must outlive it.
  Controller(kube::Client& client, ConfigSource config, Options options);
  ~Controller();

  // Works on the calling thread, which is the controller's, until `stop`. Call it once.
  void Run(const std::stop_token& stop, Hooks hooks = {});

  // True without leader election. Safe from any thread.
  [[nodiscard]] bool IsLeader() const;
  // Brings the next turn forward. Safe from any thread.
  void Wake();
  // The path that every write to the cluster takes.
  [[nodiscard]] Writer& writer();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

// Sends spdlog's output to standard error, one printable line for each message. Call it once, before
// other threads start.
void StartLogging(const config::Log& log);

void SetLogLevel(const std::string& level);

}  // namespace podstall::controller
