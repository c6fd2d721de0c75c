#include "kube/credentials.h"

#include "base/error.h"
#include "kube/exec_plugin.h"
#include "kube/pem.h"

namespace podstall::kube {
namespace {

// The kubelet replaces a token minutes before it expires, and reading a few small files costs nothing.
constexpr Duration kRereadPeriod = 10s;
// A plugin that fails, or whose credential is refused or expired at once, is not run for every request.
constexpr Duration kMinPluginInterval = 5s;

// Empty if `file` is not set or cannot be read.
std::string TryRead(std::string (*read)(const std::string&), const std::string& file) {
  try {
    return file.empty() ? "" : read(file);
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

CredentialSource::CredentialSource(ClusterConfig config)
    : config_(std::move(config)), reread_at_(Clock::now() + kRereadPeriod) {
  Publish();
}

Credentials CredentialSource::Get(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!plugin_done_.wait(lock, stop, [this] { return !plugin_running_; })) throw Error("stopped");
  if (Clock::now() >= reread_at_) RereadFiles();
  if (config_.exec && plugin_due_ && Now() >= *plugin_due_ && Clock::now() >= next_plugin_run_) {
    RunPlugin(lock, stop);
  }
  if (!plugin_error_.empty()) throw Error(plugin_error_);
  return current_;
}

void CredentialSource::OnRefused(const Credentials& used) {
  const std::lock_guard lock(mutex_);
  if (used != current_) return;
  reread_at_ = {};
  if (Clock::now() < ignore_refusals_until_) return;
  ignore_refusals_until_ = Clock::now() + kMinPluginInterval;
  plugin_due_ = WallTime{};
}

void CredentialSource::OnUnreachable() {
  const std::lock_guard lock(mutex_);
  reread_at_ = {};
}

void CredentialSource::RereadFiles() {
  reread_at_ = Clock::now() + kRereadPeriod;
  Endpoint& endpoint = config_.endpoint;
  if (std::string token = TryRead(ReadTokenFile, config_.token_file); !token.empty())
    config_.token = std::move(token);
  if (std::string ca = TryRead(ReadPemFile, config_.ca_file); ca != endpoint.ca_pem && HoldsCertificate(ca)) {
    endpoint.ca_pem = std::move(ca);
  }
  std::string cert = config_.cert_file.empty() ? endpoint.cert_pem : TryRead(ReadPemFile, config_.cert_file);
  std::string key = config_.key_file.empty() ? endpoint.key_pem : TryRead(ReadPemFile, config_.key_file);
  if ((cert != endpoint.cert_pem || key != endpoint.key_pem) && KeyPairProblem(cert, key).empty()) {
    endpoint.cert_pem = std::move(cert);
    endpoint.key_pem = std::move(key);
  }
  Publish();
}

void CredentialSource::RunPlugin(std::unique_lock<std::mutex>& lock, const std::stop_token& stop) {
  const auto cluster = current_.endpoint;
  std::optional<ExecCredential> credential;
  std::string error;
  plugin_running_ = true;
  lock.unlock();
  try {
    credential = RunExecPlugin(*config_.exec, *cluster, stop);
  } catch (const std::exception& failure) {
    error = failure.what();
  }
  lock.lock();
  plugin_running_ = false;
  plugin_done_.notify_all();
  // One caller's stop is no failure of the plugin. The next caller runs it again.
  if (!credential && stop.stop_requested()) throw Error("stopped");

  plugin_error_ = std::move(error);
  if (credential) {
    plugin_due_ = credential->expires;
    config_.token = std::move(credential->token);
    config_.endpoint.cert_pem = std::move(credential->cert_pem);
    config_.endpoint.key_pem = std::move(credential->key_pem);
    Publish();
  }
  if (plugin_due_ && Now() >= *plugin_due_) next_plugin_run_ = Clock::now() + kMinPluginInterval;
}

void CredentialSource::Publish() {
  if (!current_.endpoint || *current_.endpoint != config_.endpoint) {
    current_.endpoint = std::make_shared<const Endpoint>(config_.endpoint);
  }
  current_.headers = config_.headers;
  if (!config_.token.empty()) current_.headers.emplace_back("Authorization", "Bearer " + config_.token);
}

}  // namespace podstall::kube
