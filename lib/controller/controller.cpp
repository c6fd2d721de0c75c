#include "controller/controller.h"

#include <spdlog/spdlog.h>

#include <future>

#include "base/memory.h"
#include "base/text.h"
#include "controller/inbox.h"
#include "controller/log_fetcher.h"
#include "controller/publisher.h"
#include "controller/series.h"
#include "controller/spot_check.h"
#include "kube/lease.h"
#include "model/owner_keys.h"
#include "serve/listener.h"

namespace podstall::controller {
namespace {

// How often the configuration is read. It also bounds how late a deadline is after the clock was set.
constexpr Duration kTick = 1s;
// Between two batches of decisions, changes and scrapes get their turn.
constexpr size_t kDecisionsAtOnce = 2000;
// A subscriber's long work goes on for this long while other work waits, and then waits for up to this long.
constexpr Duration kSubscribersSlice = 20ms, kLongestCatchUp = 100ms;
constexpr Duration kLongestWave = 3s;
constexpr Duration kHoldWorthLogging = 5s;
// At the start, the namespaces that have caught up wait for the others, in which their roots may lie. They
// give up once none has joined them for this long.
constexpr Duration kStragglers = 15s;
// A turn that comes this much too late shows that the process stood still, and the watches with it.
constexpr Duration kLateTurn = 2s;
constexpr Duration kStepWorthLogging = 30s;
constexpr Duration kMetricsTimeout = 8s;
constexpr Duration kLongestIteration = 1min;
constexpr int kScrapesAtOnce = 4;
// Set aside for its text, which would otherwise be copied as it grows. What is not written takes no memory.
constexpr size_t kLargeScrape = size_t{16} << 20;

}  // namespace

class Controller::Loop {
 public:
  Loop(kube::Client& client, ConfigSource config, Options options)
      : options_(std::move(options)),
        config_(std::move(config)),
        elector_(Elector(client)),
        writer_(client, instruments_, config_.current().writes, options_.identity,
                [this] { return IsLeader(); }),
        publisher_(writer_, instruments_),
        engine_(config_.current().policy, {.started = options_.count_past_exits ? WallTime{} : started_,
                                           .roots = config_.current().Watches(Info(model::Kind::kService)),
                                           .keeps_log_text = options_.keeps_log_text}),
        spot_check_(client, inbox_, instruments_),
        logs_(std::bind_front(&kube::Client::Send, &client), inbox_, instruments_,
              std::bind_front(&engine::Engine::PutLog, &engine_)),
        watches_(
            client, [this](watch::WatchEvent event) { inbox_.Push(std::move(event)); }, /*trim=*/true,
            config_.current().WatchedNamespaces().size()) {
    model::SetOwnerKeys(config_.current().policy.owner_labels);
    custom::UseRows(config_.current().policy.custom_resources);
    if (!options_.listen.empty()) Serve();
    spdlog::info("watching {} at {}{}",
                 config_.current().watch_namespaces.empty() ? "all namespaces"
                                                            : Join(config_.current().watch_namespaces, ", "),
                 client.server(), options_.dry_run ? "; dry run: nothing is written" : "");
  }

  ~Loop() { inbox_.Close(); }

  [[nodiscard]] bool IsLeader() const { return elector_ == nullptr || elector_->IsLeader(); }

  [[nodiscard]] Writer& writer() { return writer_; }

  void Wake() {
    inbox_.Post([] {});
  }

  void Run(const std::stop_token& stop, std::vector<Subscriber*> subscribers) {
    subscribers_ = std::move(subscribers);
    std::erase(subscribers_, nullptr);
    engine_.Subscribe([this](const engine::Transition& transition) {
      publisher_.On(transition);
      // On a standby too, whose history and page then have the reasons, and which is ready to lead.
      if (const auto* wanted = std::get_if<engine::LogWanted>(&transition))
        logs_.Want(wanted->request, Now());
      for (auto* subscriber : subscribers_) subscriber->On(transition);
    });
    const std::stop_callback close(stop, [this] { inbox_.Close(); });
    Configure();
    StartWatches();
    rested_at_ = Now();
    while (inbox_.Take(batch_, wait_)) TakeTurn();
    spdlog::info("stopping");
  }

 private:
  using Clock = std::chrono::steady_clock;

  void TakeTurn() {
    const WallTime now = Now();
    last_iteration_ = Clock::now();
    if (now - rested_at_ > wait_ + kLateTurn) woke_at_ = now;
    for (auto& message : batch_) Handle(message, now);
    if (std::chrono::abs(now - last_poll_) >= kTick) Reload(now);
    const WallTime later = Now();
    wait_ = Decide(later);
    logs_.Advance(later);
    worked_at_ = Clock::now();
    for (auto* subscriber : subscribers_) {
      subscriber->OnTurn({engine_, watches_, later, decided_at_, everywhere_, logs_.IsBusy(),
                          [this] { return CatchUp(); },
                          [this](std::span<const state::LogRequest> runs) { logs_.Refresh(runs, Now()); }});
    }
    rested_at_ = Now();
  }

  bool CatchUp() {
    const auto began = Clock::now();
    const auto has_work = [&] { return Clock::now() >= worked_at_ + wait_ || inbox_.size() > 0; };
    if (began < worked_at_ + kSubscribersSlice || !has_work()) return false;
    rested_at_ = Now();
    while (has_work() && Clock::now() < began + kLongestCatchUp && inbox_.Take(batch_, 0s)) TakeTurn();
    return true;
  }

  void Serve() {
    listener_.emplace(serve::ListenerOptions{.address = options_.listen, .max_body_bytes = 0},
                      std::vector<serve::Route>{
                          {"GET", "/healthz", [this](const serve::IncomingRequest&) { return Health(); }},
                          {"GET", "/readyz", [this](const serve::IncomingRequest&) { return Readiness(); }},
                          {"GET", "/metrics", [this](const serve::IncomingRequest&) { return Metrics(); },
                           kScrapesAtOnce}});
    spdlog::info("podstall {} serving on {}", options_.version, listener_->address());
  }

  // A dry run neither writes a Lease nor keeps a real replica from leading.
  std::unique_ptr<kube::LeaderElector> Elector(kube::Client& client) {
    if (!options_.leader_elect || options_.dry_run) return nullptr;
    return std::make_unique<kube::LeaderElector>(
        client, kube::LeaseOptions{
                    .ns = options_.lease_namespace,
                    .name = options_.lease_name,
                    .identity = options_.identity,
                    .on_change = [this](bool leading) { inbox_.Post([this, leading] { SetMode(leading); }); },
                    .on_failure =
                        [this](const kube::Failure& failure) {
                          instruments_.ApiError(failure.verb, "leases.coordination.k8s.io", failure.status);
                        }});
  }

  void SetMode(bool leading) {
    leading_ = leading;
    const auto& outputs = config_.current().outputs;
    const bool writes = !options_.dry_run;
    if (publisher_.SetMode({leading, writes && outputs.events, writes && outputs.annotations}) && leading)
      engine_.Resume();
  }

  void Configure() {
    const auto& config = config_.current();
    SetLogLevel(config.log.level);
    writer_.Edit([&](WriteQueue& queue) { queue.SetLimits(config.writes); });
    engine_.SetPolicy(config.policy);
    logs_.Configure(config);
    SetMode(leading_ || elector_ == nullptr);
    for (auto* subscriber : subscribers_) subscriber->Configure(config);
  }

  void Reload(WallTime now) {
    last_poll_ = now;
    if (config_.Poll()) Configure();
    LogClockStep();
  }

  void StartWatches() {
    const auto& config = config_.current();
    std::set<model::Kind> kinds{model::Kind::kPod};
    for (const auto& info : model::kKinds) {
      if (config.Watches(info)) kinds.insert(info.kind);
    }
    for (const auto& row : config.policy.custom_resources) kinds.insert(row.kind);
    for (const auto kind : kinds) {
      for (const auto& ns : Info(kind).namespaced ? config.WatchedNamespaces() : std::vector<std::string>{""})
        watches_.Add({kind, ns, kind == model::Kind::kPod ? config.selector : ""});
    }
  }

  void Handle(const Message& message, WallTime now) {
    using watch::WatchEvent;
    if (const auto* task = std::get_if<Task>(&message)) return (*task)();
    const auto& event = std::get<WatchEvent>(message);
    watches_.Apply(event, engine_, now);
    const auto& selection = watches_.statuses()[event.watch].selection;
    const auto resource = [&] { return selection.Resource().Name(); };
    if (const auto* failure = std::get_if<kube::Failure>(&event.what)) {
      if (IsCustom(selection.kind) && failure->refused()) return;
      instruments_.ApiError(failure->verb, resource(), failure->status);
    } else if (std::holds_alternative<WatchEvent::ListEnded>(event.what)) {
      instruments_.lists.Add({{"resource", resource()}}).Increment();
    } else if (std::holds_alternative<WatchEvent::Skipped>(event.what)) {
      instruments_.bad_objects.Add({{"resource", resource()}}).Increment();
    }
  }

  void LogClockStep() {
    const Duration step = IgnoredClockStep();
    const bool off = std::chrono::abs(step) >= kStepWorthLogging;
    if (std::exchange(step_logged_, off) == off) return;
    if (!off) return spdlog::info("podstall's time agrees with this machine's clock again");
    spdlog::warn(
        "this machine's clock has stepped {} by {}; podstall follows only if the API server's agrees",
        step > 0s ? "forward" : "back",
        FormatDuration(std::chrono::round<std::chrono::seconds>(std::chrono::abs(step))));
  }

  void LogHold(const std::set<std::string>& behind, WallTime now) {
    const bool anywhere = watches_.SeesPodsOutside(behind);
    if ((anywhere && behind.empty()) || !ready_) {
      if (std::exchange(hold_logged_, false))
        spdlog::info("up to date again, after {}",
                     FormatDuration(std::chrono::floor<std::chrono::seconds>(now - current_at_)));
      current_at_ = now;
    } else if (now - current_at_ >= kHoldWorthLogging && !std::exchange(hold_logged_, true)) {
      const std::vector<std::string> names(behind.begin(), behind.end());
      spdlog::warn("out of date: no stall begins or ends{} until the watches have caught up",
                   anywhere ? " in namespace " + Join(names, ", ") : "");
    }
  }

  // Whether the first decisions still wait for the namespaces that are `behind`.
  bool AwaitsStragglers(const std::set<std::string>& behind, WallTime now) {
    if (began_) return false;
    if (behind.size() < fewest_behind_) std::tie(fewest_behind_, joined_at_) = std::pair(behind.size(), now);
    began_ = behind.empty() || std::chrono::abs(now - joined_at_) >= kStragglers;
    return !began_;
  }

  // Holds the engine back in the scopes that are `behind`, and in those that wait for a spot check. Returns
  // false if that leaves none.
  bool HoldOnly(std::set<std::string> behind, WallTime now) {
    behind.merge(spot_check_.Waiting(watches_, now));
    if (!watches_.SeesPodsOutside(behind)) return false;
    engine::Holds holds;
    for (const auto& scope : behind) holds[scope] = std::max(started_, watches_.LastContact(scope));
    engine_.Hold(std::move(holds), now);
    return true;
  }

  // Returns how long there is nothing more to decide.
  Duration Decide(WallTime now) {
    const auto behind = watches_.Behind(now);
    LogHold(behind, now);
    if (std::chrono::abs(now - woke_at_) < kTick) return kTick;
    if (!HoldOnly(behind, now) || AwaitsStragglers(behind, now)) return kTick;
    if (spot_check_.Begin(engine_, kDecisionsAtOnce, watches_, now)) return 0s;
    const bool due = engine_.NextDeadline().value_or(WallTime::max()) <= now;
    if (due && !std::exchange(in_wave_, true)) writer_.HoldUntil(now + kLongestWave);
    engine_.Advance(now, kDecisionsAtOnce);
    const WallTime next = std::clamp(engine_.NextDeadline().value_or(now + kTick), now, now + kTick);
    if (next > now && std::exchange(in_wave_, false)) writer_.HoldUntil({});
    if (next > now && !ready_) {
      ready_ = true;
      spdlog::info("ready, with {} Pods", engine_.Metrics(0).watched_pods);
      // Only a replica that can report may lead.
      if (elector_ != nullptr) elector_->Start();
    }
    if (ready_) decided_at_ = now;
    everywhere_ = next > now && behind.empty();
    return next - now;
  }

  // The handlers below run on the listener's threads.

  [[nodiscard]] serve::Response Health() const {
    const bool running = std::chrono::steady_clock::now() - last_iteration_.load() < kLongestIteration;
    return running ? serve::Response{.body = "ok\n"}
                   : serve::Response{.status = 503, .body = "the controller's loop is stuck\n"};
  }

  [[nodiscard]] serve::Response Readiness() const {
    return ready_ ? serve::Response{.body = "ok\n"}
                  : serve::Response{.status = 503, .body = "waiting for the first full list\n"};
  }

  struct Scrape {
    engine::MetricsSnapshot metrics;
    size_t cap;
    bool exports_pods, config_ok;
    WallTime last_contact;
    std::vector<std::vector<prometheus::MetricFamily>> of_subscribers;
  };

  // Empty if the controller's thread is stopping or stuck.
  std::optional<Scrape> TakeScrape() {
    auto task = std::make_shared<std::packaged_task<Scrape()>>([this] {
      const auto& config = config_.current();
      Scrape taken{engine_.Metrics(config.max_series_per_family), config.max_series_per_family,
                   ready_ && leading_ && config.outputs.metrics, config_.ok(), watches_.LastContact()};
      for (const auto* subscriber : subscribers_) taken.of_subscribers.push_back(subscriber->Collect());
      return taken;
    });
    auto scrape = task->get_future();
    inbox_.Post([task = std::move(task)] { (*task)(); });
    try {
      if (scrape.wait_for(kMetricsTimeout) == std::future_status::ready) return scrape.get();
    } catch (const std::future_error&) {  // The inbox was closed with the task in it.
    }
    return std::nullopt;
  }

  serve::Response Metrics() {
    const auto scrape = TakeScrape();
    if (!scrape) return {.status = 503, .body = "the controller is stopping or busy\n"};
    ReturnFreedMemory();
    std::string text;
    text.reserve(kLargeScrape);
    const auto write = [&](std::vector<prometheus::MetricFamily> families) {
      for (auto& family : families) AppendText(std::move(family), text);
    };
    const bool leader = IsLeader();
    if (scrape->exports_pods && leader) {
      MakeSeries(scrape->metrics, scrape->cap, [&](prometheus::MetricFamily family, size_t dropped) {
        if (dropped > 0)
          instruments_.dropped_series.Add({{"family", family.name}}).Increment(static_cast<double>(dropped));
        AppendText(std::move(family), text);
      });
      write(instruments_.of_pods.Collect());
    }
    const auto count = [](size_t number) { return static_cast<double>(number); };
    write(
        {Gauge("podstall_build_info", "1, with podstall's version.", 1, {{"version", options_.version}}),
         Gauge("podstall_leader", "1 on the replica that reports.", leader ? 1 : 0),
         Gauge("podstall_watched_pods", "Pods that podstall knows of.", count(scrape->metrics.watched_pods)),
         Gauge("podstall_last_contact_timestamp_seconds",
               "When the watch of Pods last heard from the API server.",
               Seconds(scrape->last_contact.time_since_epoch())),
         Gauge("podstall_config_last_reload_successful",
               "0 while the configuration file is bad and the last good one is in use.",
               scrape->config_ok ? 1 : 0),
         Gauge("podstall_input_queue_depth", "Objects received and not yet looked at.", count(inbox_.size())),
         Gauge("podstall_write_queue_depth", "Objects with an Event or annotations still to write.",
               count(writer_.depth())),
         Gauge("podstall_evidence_bytes", "Memory taken by what Events told.",
               count(scrape->metrics.evidence_bytes))});
    write(instruments_.own.Collect());
    write(ProcessSeries(started_));
    for (const auto& more : scrape->of_subscribers) write(more);
    return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = std::move(text)};
  }

  const WallTime started_ = Now();
  const Options options_;
  std::vector<Subscriber*> subscribers_;
  ConfigSource config_;
  WallTime last_poll_;
  WallTime current_at_;  // The last time that every watch was up to date.
  MaybeTime decided_at_;
  std::vector<Message> batch_;
  Duration wait_{};              // After the last turn, nothing was due for this long.
  Clock::time_point worked_at_;  // When that turn came to the subscribers,
  WallTime rested_at_;           // and when it ended.
  WallTime woke_at_;             // From a standstill.
  size_t fewest_behind_ = SIZE_MAX;
  WallTime joined_at_;
  bool began_ = false, everywhere_ = false;
  bool hold_logged_ = false, step_logged_ = false;
  bool leading_ = false;
  bool in_wave_ = false;  // More decisions are due than one turn makes.
  std::atomic<bool> ready_ = false;
  std::atomic<std::chrono::steady_clock::time_point> last_iteration_ = std::chrono::steady_clock::now();

  // Each of these uses those above it, and stops before them: writes end before the Lease is released.
  Inbox inbox_;
  Instruments instruments_;
  std::unique_ptr<kube::LeaderElector> elector_;
  Writer writer_;
  Publisher publisher_;
  engine::Engine engine_;
  SpotCheck spot_check_;
  LogFetcher logs_;
  watch::Watches watches_;
  std::optional<serve::Listener> listener_;
};

Controller::Controller(kube::Client& client, ConfigSource config, Options options)
    : loop_(std::make_unique<Loop>(client, std::move(config), std::move(options))) {}

Controller::~Controller() = default;

void Controller::Run(const std::stop_token& stop, std::vector<Subscriber*> subscribers) {
  loop_->Run(stop, std::move(subscribers));
}

void Controller::Wake() { loop_->Wake(); }

Writer& Controller::writer() { return loop_->writer(); }

bool Controller::IsLeader() const { return loop_->IsLeader(); }

}  // namespace podstall::controller
