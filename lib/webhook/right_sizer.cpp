#include "webhook/right_sizer.h"

#include <prometheus/metric_family.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "controller/series.h"
#include "healing/healer.h"
#include "kube/sleep.h"
#include "model/config_map.h"
#include "serve/listener.h"
#include "watch/cache.h"
#include "webhook/review.h"

namespace podstall::webhook {
namespace {

// A review of a creation holds one Pod, usually of about 10 KB. A larger one is created unchanged.
constexpr size_t kMaxReviewBytes = 1 << 20;
constexpr Duration kHealingStep = 500ms;
constexpr Duration kBetweenWarnings = 10s;  // Anyone who can reach the port can cause one.
constexpr Duration kJobTimeout = 1s;        // The Pod's creation waits meanwhile.
constexpr size_t kMaxRemarkBytes = 1000;

// What follows from one configuration.
struct Settings {
  sizing::Policy policy;
  model::Selector watched_pods;
  bool events = true;
  bool reads_jobs = true;
  std::vector<std::string> namespaces;  // Those that the controller watches. Empty for all.

  [[nodiscard]] bool Covers(const model::Meta& pod) const {
    return (namespaces.empty() || std::ranges::count(namespaces, pod.ns) > 0) &&
           watched_pods.Matches(pod.labels) && policy.Covers(pod);
  }
};

// The healing record as watched. It is parsed once for each version. Safe from any thread.
class WatchedRecord {
 public:
  WatchedRecord(const watch::Cache& cache, std::string ns) : cache_(cache), ns_(std::move(ns)) {}

  // Null whenever a change could have been missed.
  [[nodiscard]] std::shared_ptr<const healing::Decisions> Get() const {
    const auto maps = cache_.List(model::Kind::kConfigMap, ns_);
    if (!maps) return nullptr;
    if (maps->empty()) return std::make_shared<const healing::Decisions>();
    const std::scoped_lock lock(mutex_);
    if (std::exchange(parsed_, maps->front()) != maps->front()) {
      decisions_ = std::make_shared<const healing::Decisions>(std::get<model::ConfigMap>(*parsed_).data);
    }
    return decisions_;
  }

 private:
  const watch::Cache& cache_;
  const std::string ns_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const model::Object> parsed_;
  mutable std::shared_ptr<const healing::Decisions> decisions_;
};

class CurrentContext : public ReviewContext {
 public:
  // `settings` is null until the first configuration.
  CurrentContext(std::shared_ptr<const Settings> settings, const watch::Cache& cache,
                 const WatchedRecord& record, kube::Client& client)
      : settings_(std::move(settings)), cache_(cache), record_(record), client_(client) {}

  [[nodiscard]] bool Applies(const model::Meta& pod) const override {
    return settings_ && settings_->policy.apply && settings_->Covers(pod);
  }

  [[nodiscard]] bool MayRaise() const override { return settings_->policy.raise; }

  [[nodiscard]] std::optional<std::vector<model::LimitRule>> LimitRules(
      const std::string& ns) const override {
    const auto ranges = cache_.List(model::Kind::kLimitRange, ns);
    if (!ranges) return std::nullopt;
    std::vector<model::LimitRule> rules;
    for (const auto& range : *ranges)
      std::ranges::copy(std::get<model::LimitRange>(*range).rules, std::back_inserter(rules));
    return rules;
  }

  [[nodiscard]] std::shared_ptr<const healing::Decisions> Decisions() const override { return record_.Get(); }

  // A watch could be behind the Job's controller, which creates the Pod at once. A list of one name costs
  // what a get does, and needs no further right.
  [[nodiscard]] nlohmann::json Job(const std::string& ns, const std::string& name) const override {
    if (!settings_->reads_jobs) return nullptr;
    const auto jobs = watch::Selection{model::Kind::kJob, ns, "", "metadata.name=" + name}.Resource();
    const auto response =
        client_.Send({.path = jobs.ListPath(), .timeout = kJobTimeout, .keeps_timeout = true});
    if (!response.ok()) throw Error(kube::DescribeFailure("list", jobs, response));
    return nlohmann::json::parse(response.body).value("/items/0"_json_pointer, nlohmann::json());
  }

 private:
  std::shared_ptr<const Settings> settings_;
  const watch::Cache& cache_;
  const WatchedRecord& record_;
  kube::Client& client_;
};

using controller::Gauge;

prometheus::MetricFamily Results(const char* name, const char* help,
                                 const std::map<std::string_view, uint64_t>& counts) {
  prometheus::MetricFamily family{name, help, prometheus::MetricType::Counter, {}};
  for (const auto& [result, count] : counts) {
    auto& metric = family.metric.emplace_back();
    metric.label.push_back({"result", std::string(result)});
    metric.counter.value = static_cast<double>(count);
  }
  return family;
}

class Service : public RightSizer {
 public:
  Service(kube::Client& client, controller::Writer& writer, Options options)
      : options_(std::move(options)),
        client_(client),
        cache_(client),
        record_(cache_, options_.record.ns),
        cluster_(healing::ConnectCluster(client, writer, options_.record)),
        healer_(*cluster_),
        listener_({.address = options_.listen,
                   .cert_file = options_.cert_file,
                   .key_file = options_.key_file,
                   .max_body_bytes = kMaxReviewBytes},
                  {{"POST", "/mutate",
                    [this](const serve::IncomingRequest& request) { return Handle(request); }}}) {
    spdlog::info("webhook listening on {}; the healing record is ConfigMap {}/{}", listener_.address(),
                 options_.record.ns, options_.record.name);
  }

  std::jthread StartHealing(std::function<bool()> leads) override {
    return std::jthread([this, leads = std::move(leads)](const std::stop_token& stop) { Heal(leads, stop); });
  }

  void Configure(const config::Config& config) override {
    if (!settings()) {  // The watched namespaces change only with a restart.
      cache_.Add(options_.record.Selection());
      for (const auto& ns : config.WatchedNamespaces()) cache_.Add({model::Kind::kLimitRange, ns});
    }
    auto next = std::make_shared<Settings>();
    next->policy = config.init_requests;
    auto& skipped = next->policy.skip_namespaces;
    skipped.insert(skipped.end(), config.policy.skip_namespaces.begin(), config.policy.skip_namespaces.end());
    skipped.push_back(options_.record.ns);
    next->watched_pods = model::Selector(config.selector);
    next->events = config.outputs.events;
    next->reads_jobs = config.Watches(Info(model::Kind::kJob));
    next->namespaces = config.watch_namespaces;
    const std::scoped_lock lock(mutex_);
    settings_ = std::move(next);
  }

  void On(const engine::Transition& transition) override {
    const auto* seen = std::get_if<engine::PodSeen>(&transition);
    if (seen == nullptr || seen->pod.spec.init_containers.empty()) return;
    const auto& pod = seen->pod;
    if (!settings()->Covers(pod.meta)) return healer_.CancelEviction(pod.meta);
    healer_.Observe(pod, std::chrono::steady_clock::now());
  }

  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override {
    std::map<std::string_view, uint64_t> reviews;
    for (size_t i = 0; i < reviews_.size(); ++i) reviews[kOutcomeNames[i]] = reviews_[i];
    const auto& counts = healer_.counts();
    const auto decisions = record_.Get();
    const bool ready = decisions && cache_.IsCurrent();
    std::vector families{
        Results("podstall_webhook_reviews_total", "Admission reviews, by what became of the Pod.", reviews),
        Gauge("podstall_webhook_ready", "1 while the webhook sees the LimitRanges and the healing record.",
              ready ? 1 : 0),
        Results("podstall_healing_actions_total", "What this replica has done about failed init containers.",
                {{"decided", counts.decided},
                 {"replaced", counts.replaced},
                 {"failed", counts.failed},
                 {"dropped", counts.dropped}})};
    if (decisions) {
      families.push_back(Gauge("podstall_healing_decisions", "Entries in the healing record.",
                               static_cast<double>(decisions->size())));
    }
    return families;
  }

 private:
  [[nodiscard]] std::shared_ptr<const Settings> settings() const {
    const std::scoped_lock lock(mutex_);
    return settings_;
  }

  serve::Response Handle(const serve::IncomingRequest& request) {
    auto answer =
        Review(request.body, CurrentContext(settings(), cache_, record_, client_), options_.dry_run);
    ++reviews_.at(static_cast<size_t>(answer.outcome));
    Log(answer);
    if (answer.outcome == ReviewResult::kRefused) return {.status = 400, .body = std::move(answer.body)};
    return {.content_type = "application/json", .body = std::move(answer.body)};
  }

  void Log(const Answer& answer) {
    const auto remark = Printable(answer.remark, kMaxRemarkBytes);
    if (answer.outcome == ReviewResult::kChanged) {
      spdlog::debug("webhook: changed {}", remark);
    } else if (answer.outcome == ReviewResult::kDryRun) {
      spdlog::info("webhook: dry run: would change {}", remark);
    } else if (!remark.empty()) {
      const auto now = std::chrono::steady_clock::now();
      if (now < next_warning_.load()) return;
      next_warning_ = now + kBetweenWarnings;
      spdlog::warn("webhook: {}: {}",
                   answer.outcome == ReviewResult::kRefused ? "refused a request" : "left a Pod unchanged",
                   remark);
    }
  }

  void Heal(const std::function<bool()>& leads, const std::stop_token& stop) {
    while (kube::Sleep(kHealingStep, stop)) {
      const auto current = settings();
      if (!current) continue;
      const auto decisions = leads() ? record_.Get() : nullptr;
      try {
        healer_.Step({.instant = std::chrono::steady_clock::now(),
                      .now = Now(),
                      .policy = current->policy,
                      .decisions = decisions.get(),
                      .events = current->events,
                      .dry_run = options_.dry_run},
                     stop);
      } catch (const std::exception& error) {  // An answer that is not the object asked for.
        spdlog::warn("healing: {}", Printable(error.what(), kMaxRemarkBytes));
      }
    }
  }

  const Options options_;
  kube::Client& client_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Settings> settings_;  // Null until Configure.

  std::array<std::atomic<uint64_t>, kOutcomeNames.size()> reviews_{};
  std::atomic<std::chrono::steady_clock::time_point> next_warning_{};
  watch::Cache cache_;
  WatchedRecord record_;
  std::unique_ptr<healing::Cluster> cluster_;
  healing::Healer healer_;
  serve::Listener listener_;  // Last, so that its threads end before what they use.
};

}  // namespace

std::shared_ptr<RightSizer> RightSizer::Start(kube::Client& client, controller::Writer& writer,
                                              Options options) {
  return std::make_shared<Service>(client, writer, std::move(options));
}

}  // namespace podstall::webhook
