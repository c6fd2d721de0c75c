#include "webhook/right_sizer.h"

#include <prometheus/metric_family.h>
#include <spdlog/spdlog.h>

#include "base/text.h"
#include "healing/healer.h"
#include "kube/sleep.h"
#include "model/config_map.h"
#include "serve/listener.h"
#include "webhook/review.h"
#include "webhook/watched.h"

namespace podstall::webhook {
namespace {

// A review of a creation holds one Pod, usually of about 10 KB. A larger one is created unchanged.
constexpr size_t kMaxReviewBytes = 1 << 20;
constexpr Duration kHealingStep = 500ms;
constexpr Duration kBetweenWarnings = 10s;  // Anyone who can reach the port can cause one.
constexpr size_t kMaxRemarkBytes = 1000;

using RulesByNamespace = std::map<std::string, std::vector<model::LimitRule>>;
using WatchedRules = Watched<model::LimitRange, RulesByNamespace>;
using WatchedDecisions = Watched<model::ConfigMap, healing::Decisions>;

RulesByNamespace GroupRules(const WatchedRules::Records& ranges) {
  RulesByNamespace grouped;
  for (const auto& [uid, range] : ranges) {
    auto& rules = grouped[range.meta.ns];
    rules.insert(rules.end(), range.rules.begin(), range.rules.end());
  }
  return grouped;
}

healing::Decisions ReadDecisions(const WatchedDecisions::Records& maps) {
  return maps.empty() ? healing::Decisions() : healing::Decisions(maps.begin()->second.data);
}

// What follows from one configuration.
struct Settings {
  sizing::Policy policy;
  model::Selector watched_pods;
  bool events = true;
  // By watched namespace, or under "" for all.
  std::map<std::string, std::shared_ptr<const WatchedRules>> rules;

  [[nodiscard]] const WatchedRules* RulesFor(const std::string& ns) const {
    const auto entry = rules.find(rules.contains("") ? "" : ns);
    return entry == rules.end() ? nullptr : entry->second.get();
  }

  [[nodiscard]] bool Covers(const model::Meta& pod) const {
    return RulesFor(pod.ns) != nullptr && watched_pods.Matches(pod.labels) && policy.Covers(pod);
  }
};

// The context of one review.
class CurrentContext : public ReviewContext {
 public:
  CurrentContext(std::shared_ptr<const Settings> settings, const WatchedDecisions& decisions)
      : settings_(std::move(settings)), decisions_(decisions) {}

  [[nodiscard]] bool Applies(const model::Meta& pod) const override {
    return settings_->policy.apply && settings_->Covers(pod);
  }

  [[nodiscard]] std::optional<std::vector<model::LimitRule>> LimitRules(
      const std::string& ns) const override {
    const auto all = settings_->RulesFor(ns)->view();
    if (!all) return std::nullopt;
    const auto entry = all->find(ns);
    return entry == all->end() ? std::vector<model::LimitRule>() : entry->second;
  }

  [[nodiscard]] std::shared_ptr<const healing::Decisions> Decisions() const override {
    return decisions_.view();
  }

 private:
  std::shared_ptr<const Settings> settings_;
  const WatchedDecisions& decisions_;
};

prometheus::MetricFamily Gauge(const char* name, const char* help, size_t value) {
  prometheus::MetricFamily family{name, help, prometheus::MetricType::Gauge, {}};
  family.metric.emplace_back().gauge.value = static_cast<double>(value);
  return family;
}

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
  Service(kube::Client& client, Options options)
      : client_(client),
        options_(std::move(options)),
        decisions_(client, options_.record.Resource(), ReadDecisions),
        cluster_(healing::ConnectCluster(client, options_.record)),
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
    const auto before = settings();
    auto next = std::make_shared<Settings>();
    next->policy = config.init_requests;
    auto& skipped = next->policy.skip_namespaces;
    skipped.insert(skipped.end(), config.policy.skip_namespaces.begin(), config.policy.skip_namespaces.end());
    skipped.push_back(options_.record.ns);
    next->watched_pods = model::Selector(config.selector);
    next->events = config.outputs.events;
    for (const auto& ns :
         config.watch_namespaces.empty() ? std::vector<std::string>{""} : config.watch_namespaces) {
      next->rules[ns] = before->rules.contains(ns)
                            ? before->rules.at(ns)
                            : std::make_shared<WatchedRules>(
                                  client_, kube::Resource{.plural = "limitranges", .ns = ns}, GroupRules);
    }
    const std::scoped_lock lock(mutex_);
    settings_ = std::move(next);
  }

  void Observe(const model::Pod& pod) override {
    if (pod.spec.init_containers.empty()) return;
    if (!settings()->Covers(pod.meta)) return healer_.CancelEviction(pod.meta);
    healer_.Observe(pod, std::chrono::steady_clock::now());
  }

  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override {
    std::map<std::string_view, uint64_t> reviews;
    for (size_t i = 0; i < reviews_.size(); ++i) reviews[kOutcomeNames[i]] = reviews_[i];
    const auto& counts = healer_.counts();
    const auto decisions = decisions_.view();
    const auto current = settings();
    const bool ready = decisions && !current->rules.empty() &&
                       std::all_of(current->rules.begin(), current->rules.end(),
                                   [](const auto& entry) { return entry.second->view() != nullptr; });
    std::vector families{
        Results("podstall_webhook_reviews_total", "Admission reviews, by what became of the Pod.", reviews),
        Gauge("podstall_webhook_ready", "1 while the webhook sees the LimitRanges and the healing record.",
              ready),
        Results("podstall_healing_actions_total", "What this replica has done about failed init containers.",
                {{"decided", counts.decided},
                 {"replaced", counts.replaced},
                 {"failed", counts.failed},
                 {"dropped", counts.dropped}})};
    if (decisions) {
      families.push_back(
          Gauge("podstall_healing_decisions", "Entries in the healing record.", decisions->size()));
    }
    return families;
  }

 private:
  [[nodiscard]] std::shared_ptr<const Settings> settings() const {
    const std::scoped_lock lock(mutex_);
    return settings_;
  }

  serve::Response Handle(const serve::IncomingRequest& request) {
    auto answer = Review(request.body, CurrentContext(settings(), decisions_), options_.dry_run);
    ++reviews_.at(static_cast<size_t>(answer.outcome));
    Log(answer);
    if (answer.outcome == Outcome::kRefused) return {.status = 400, .body = std::move(answer.body)};
    return {.content_type = "application/json", .body = std::move(answer.body)};
  }

  void Log(const Answer& answer) {
    const auto remark = Printable(answer.remark, kMaxRemarkBytes);
    if (answer.outcome == Outcome::kChanged) {
      spdlog::debug("webhook: changed {}", remark);
    } else if (answer.outcome == Outcome::kDryRun) {
      spdlog::info("webhook: dry run: would change {}", remark);
    } else if (!remark.empty()) {
      const auto now = std::chrono::steady_clock::now();
      if (now < next_warning_.load()) return;
      next_warning_ = now + kBetweenWarnings;
      spdlog::warn("webhook: {}: {}",
                   answer.outcome == Outcome::kRefused ? "refused a request" : "left a Pod unchanged",
                   remark);
    }
  }

  void Heal(const std::function<bool()>& leads, const std::stop_token& stop) {
    while (kube::Sleep(kHealingStep, stop)) {
      const auto current = settings();
      const auto decisions = leads() ? decisions_.view() : nullptr;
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

  kube::Client& client_;
  const Options options_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Settings> settings_ = std::make_shared<Settings>();  // At first it covers no Pod.

  std::array<std::atomic<uint64_t>, kOutcomeNames.size()> reviews_{};
  std::atomic<std::chrono::steady_clock::time_point> next_warning_{};
  WatchedDecisions decisions_;
  std::unique_ptr<healing::Cluster> cluster_;
  healing::Healer healer_;
  serve::Listener listener_;  // Last, so that its threads end before what they use.
};

}  // namespace

std::shared_ptr<RightSizer> RightSizer::Start(kube::Client& client, Options options) {
  return std::make_shared<Service>(client, std::move(options));
}

}  // namespace podstall::webhook
