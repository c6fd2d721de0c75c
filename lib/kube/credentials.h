#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <stop_token>

#include "kube/cluster_config.h"

namespace podstall::kube {

// What one request needs to connect and to say who it is.
struct Credentials {
  std::shared_ptr<const Endpoint> endpoint;  // The same object for as long as its contents stay the same.
  Headers headers;

  bool operator==(const Credentials&) const = default;
};

// Keeps credentials fresh: it reads their files again, and runs the exec plugin when its credential is
// due. A file that is missing or half written leaves the last good value in use. Safe from any thread.
class CredentialSource {
 public:
  explicit CredentialSource(ClusterConfig config);

  // May wait for the plugin, which one thread runs for all. Throws Error if that fails, or on a stop request.
  [[nodiscard]] Credentials Get(const std::stop_token& stop);

  // Reports that the server refused `used` with 401. The next Get looks for newer ones.
  void OnRefused(const Credentials& used);

  // Reports that a connection failed, as it does once the server's authority has changed.
  void OnUnreachable();

 private:
  using Clock = std::chrono::steady_clock;

  // These need mutex_.
  void RereadFiles();
  void RunPlugin(std::unique_lock<std::mutex>& lock, const std::stop_token& stop);
  void Publish();

  std::mutex mutex_;
  std::condition_variable_any plugin_done_;
  ClusterConfig config_;
  Credentials current_;
  Clock::time_point reread_at_;

  bool plugin_running_ = false;
  MaybeTime plugin_due_ = WallTime{};  // Empty for a credential that does not expire.
  Clock::time_point next_plugin_run_;
  Clock::time_point ignore_refusals_until_;
  std::string plugin_error_;  // Of its last run.
};

}  // namespace podstall::kube
