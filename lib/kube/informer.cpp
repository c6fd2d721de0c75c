#include "kube/informer.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <random>
#include <thread>
#include <utility>

#include "kube/client.h"
#include "kube/discovery.h"
#include "kube/failure_log.h"
#include "kube/recovery.h"
#include "kube/stream_parsers.h"

namespace podstall::kube {
namespace {

constexpr const char* kProtobufWatch = "application/vnd.kubernetes.protobuf;stream=watch";
// An informer's requests follow each other at once. A connection that has waited longer was left by a
// failure, and may be dead.
constexpr Duration kLongestPause = 2s;
// The thread runs at least every kHeartbeat. After a gap of kStandstill, what a watch has sent is old news.
constexpr Duration kHeartbeat = 2s;
constexpr Duration kStandstill = 10s;
// API Priority and Fairness refuses a request whose queue is full, by default at 50. So informers wait to
// start while that many are unanswered. One that takes long no longer counts, or a few that hang would hold
// up all.
constexpr std::ptrdiff_t kMostUnanswered = 50;
constexpr Duration kPromptAnswer = 1s;
constexpr const char* kPaused = "podstall or its machine was paused";

double Jitter() {
  thread_local std::minstd_rand random{std::random_device()()};
  return std::uniform_real_distribution<double>()(random);
}

// Waking for a change costs more than handling it, on this thread and on the handler's. So while changes
// keep coming, they gather in the sockets and are taken together. A rare one is taken at once.
class Gathering {
 public:
  // Called after each poll, with what the watches took in. Returns when the next poll must end.
  Instant After(size_t bytes, bool timed_out) {
    const auto now = Instant::clock::now();
    taken_ += bytes;
    if (taken_ == 0) return Instant::max();
    if (bytes > 0 || !timed_out) return now + kDrained;
    const auto for_one_batch =
        (now - std::exchange(since_, now)) * (kBatchBytes / static_cast<double>(taken_));
    taken_ = 0;
    if (for_one_batch < kSlowest) std::this_thread::sleep_for(std::min<Exact>(for_one_batch, kLongest));
    return Instant::max();
  }

 private:
  using Exact = std::chrono::duration<double>;
  // About 50 Pods. The server ends a watch that it cannot write to, so the sockets must have room for it.
  static constexpr double kBatchBytes = 256 * 1024;
  static constexpr Duration kDrained = 1ms, kLongest = 100ms, kSlowest = 2s;

  size_t taken_ = 0;
  Instant since_;
};

}  // namespace

// A state machine that has one request in flight, or backs off before the next.
class Informers::Informer {
 public:
  Informer(Informers& owner, Resource resource, InformerHandler& handler, const InformerOptions& options)
      : owner_(owner),
        resource_(std::move(resource)),
        handler_(handler),
        options_(options),
        backoff_(options.first_retry, options.longest_retry, options.retry_reset),
        expiry_backoff_(backoff_),
        lacks_version_(resource_.IsCustom()) {}

  // Takes in what has arrived. Unless the request has failed, the next one follows at once.
  void Step(Instant silent_until, const std::stop_token& stop) {
    stop_ = stop;
    const bool paused = std::exchange(pauses_, owner_.pauses_) != owner_.pauses_;
    if (!exchange_) return;
    if (paused && next_ == WatchRecovery::kResume) {
      exchange_.reset();
      EndWatch(WatchEnd::kCut, {.error = kPaused});
    } else if (silent_until >= exchange_->due()) {
      Receive(silent_until);
    }
    if (!exchange_ && !lacks_version_ && Instant::clock::now() >= retry_at_) Send();
  }

  // Sends the first request, or the one after a back-off, if there is `room` for it. Returns when to be
  // called again if nothing arrives.
  Instant StartIfDue(Instant now, std::ptrdiff_t& room) {
    if (!exchange_) {
      if (now < retry_at_ && retry_now.exchange(false)) retry_at_ = allowed_at_;
      if (now < retry_at_) return retry_at_;
      if (room <= 0 || lacks_version_) return Instant::max();
      --room;
      Send();
    }
    return exchange_->due();
  }

  [[nodiscard]] bool IsAsking() const { return exchange_ && (next_ != WatchRecovery::kResume || !stream_); }
  [[nodiscard]] bool AwaitsAnswer(Instant now) const { return IsAsking() && now < sent_at_ + kPromptAnswer; }

  // Those that its watch has brought since the last call.
  size_t TakeWatchedBytes() { return std::exchange(watched_bytes_, 0); }

  [[nodiscard]] bool WantsDiscovery(Instant now) const { return lacks_version_ && now >= retry_at_; }

  void OnDiscovery(const Discovery& discovery) {
    if (!lacks_version_) return;
    if (const auto* served = discovery.Find(resource_.group, resource_.custom_kind)) {
      resource_.version = served->version;
      resource_.plural = served->plural;
      if (!served->namespaced) resource_.ns.clear();
      lacks_version_ = false;
      retry_at_ = allowed_at_;
      return;
    }
    const Failure absent{Failure::kDiscover, 404, "the cluster has no " + resource_.Name()};
    Report(discovery.failure.value_or(absent));
    const auto now = Instant::clock::now();
    retry_at_ = now + (discovery.failure ? backoff_.Next(now, Jitter(), {}) : options_.rediscover);
  }

  std::atomic<bool> retry_now = false;

 private:
  void Send() {
    auto request = NextRequest();
    request.shares_connection = owner_.share_connections_;
    exchange_.emplace(owner_.client_, *owner_.multiplexer_, std::move(request), &sink_, stop_);
    sent_at_ = Instant::clock::now();
  }

  // Also sets up the sink for its answer.
  Request NextRequest() {
    if (next_ == WatchRecovery::kResume) return WatchRequest();
    sink_ = {.on_bytes = [this](std::string_view bytes) { page_->Feed(bytes); }};
    return next_ == WatchRecovery::kRelist ? ListRequest() : CheckRequest();
  }

  void Receive(Instant silent_until) {
    const bool watching = next_ == WatchRecovery::kResume;
    std::optional<Response> response;
    std::optional<WatchEnd> end;
    ListMeta meta;
    try {
      response = exchange_->Continue(silent_until);
      if (!response) return;
      if (!watching && response->ok()) meta = page_->Finish();
    } catch (WatchAborted& aborted) {
      end = aborted.end;
      response = std::move(aborted.response);
    } catch (const MalformedStream& error) {
      end = WatchEnd::kMalformed;
      response = {.error = watching ? error.what() : owner_.client_.server() + ": " + error.what()};
    }
    exchange_.reset();
    page_.reset();
    if (watching) return EndWatch(end ? *end : HowWatchEnded(*response), *response);
    next_ == WatchRecovery::kRelist ? EndPage(*response, std::move(meta)) : EndCheck(*response, meta);
  }

  Request ListRequest() {
    if (continue_token_.empty()) {
      handler_.OnListBegin();
      down_since_.reset();
      list_by_.reset();
      began_ = Instant::clock::now();
    }
    page_.emplace([this](std::string_view object) { Deliver(Change::kListed, object); },
                  [this](std::string_view why) { Skip(why, false); }, resource_.IsCustom());
    const int limit = std::exchange(list_unpaged_, false) ? 0 : options_.page_size;
    return PageRequest(resource_, limit, continue_token_, options_.list_silence);
  }

  void EndPage(const Response& response, ListMeta meta) {
    if (!response.ok()) {
      const auto recovery = AfterFailedPage(response.status, continue_token_.empty(), ++page_failures_);
      list_unpaged_ = recovery == ListRecovery::kRestartUnpaged;
      if (recovery != ListRecovery::kSamePage) continue_token_.clear();
      return Fail("list", response);
    }
    page_failures_ = 0;
    continue_token_ = std::move(meta.continue_token);
    if (!continue_token_.empty()) return;
    version_ = std::move(meta.resource_version);
    version_before_watch_.clear();
    // A list shows the moment at which it began, so a long one ends with a backlog, as an outage does.
    behind_ = Instant::clock::now() - began_ >= options_.long_list;
    next_ = behind_ ? WatchRecovery::kCheckThenResume : WatchRecovery::kResume;
    handler_.OnListEnd();
  }

  // Asks the server for its resourceVersion. One that was restored from a backup accepts a watch from its
  // future, and then stays silent.
  Request CheckRequest() {
    // With a selector, the server would search until it had found a match. A name needs no search, and
    // must stay: the right to list may be for that name alone.
    Resource all = resource_;
    all.label_selector.clear();
    if (!all.field_selector.starts_with("metadata.name=")) all.field_selector.clear();
    const auto ignore = [](std::string_view) {};
    page_.emplace(ignore, ignore, resource_.IsCustom());
    return PageRequest(all, 1, "", options_.list_silence);
  }

  void EndCheck(const Response& response, const ListMeta& meta) {
    const auto now = Instant::clock::now();
    if (!response.ok()) {
      if (!down_since_ && (response.status == 0 || response.status >= 500)) down_since_ = now;
      return Fail("list", response);
    }
    version_before_watch_ = meta.resource_version;
    const bool long_outage = now - std::exchange(down_since_, {}).value_or(now) >= options_.long_outage;
    next_ = long_outage || now >= list_by_.value_or(Instant::max()) ? WatchRecovery::kRelist
                                                                    : WatchRecovery::kResume;
    if (version_before_watch_ == version_) behind_ = false;
    if (!IsOlder(version_before_watch_, version_)) return;
    next_ = WatchRecovery::kRelist;
    Fail("watch", {.error = fmt::format("the server went back from resourceVersion {} to {}", version_,
                                        version_before_watch_)});
  }

  Request WatchRequest() {
    watch_length_ = std::chrono::floor<std::chrono::seconds>(options_.watch_timeout * (1 + Jitter() / 2));
    watched_from_ = version_;
    began_ = Instant::clock::now();
    stream_.reset();
    // After a pause, Step ends the watch.
    const auto on_open = [this] {
      stream_.emplace([this](const WatchFrame& event) { OnEvent(event); },
                      [this](std::string_view why, bool maybe_deletion) { Skip(why, maybe_deletion); },
                      resource_.IsCustom());
      if (!WasPaused()) Contact();
    };
    const auto on_bytes = [this](std::string_view bytes) {
      if (WasPaused()) return;
      watched_bytes_ += bytes.size();
      stream_->Feed(bytes);
      if (!WasPaused()) Contact();
    };
    const auto on_settled = [this] {
      if (WasPaused()) return;
      CaughtUp();
      Contact();
    };
    sink_ = {on_open, on_bytes, on_settled, options_.catch_up};

    Request request{.path = resource_.ListPath(),
                    .accept = resource_.IsCustom() ? kJson : kProtobufWatch,
                    .timeout = watch_length_ + options_.watch_grace,
                    .keeps_timeout = true};
    AddQuery(request.path, "watch", "true");
    AddQuery(request.path, "allowWatchBookmarks", "true");
    AddQuery(request.path, "resourceVersion", version_);
    AddQuery(request.path, "timeoutSeconds", std::to_string(watch_length_.count()));
    return request;
  }

  bool WasPaused() { return owner_.CountPauses() != pauses_; }

  // Puts what went wrong into `response`, where the server has not.
  WatchEnd HowWatchEnded(Response& response) const {
    if (!response.ok()) return stream_ ? WatchEnd::kCut : WatchEnd::kRefused;
    if (!stream_->between_frames()) {
      response = {.error = "the stream ended within an event"};
      return WatchEnd::kCut;
    }
    const auto lasted = Instant::clock::now() - began_;
    if (lasted < options_.short_watch && version_ == watched_from_) {
      response = {.error = "the server closed the watch at once"};
      return WatchEnd::kAtOnce;
    }
    // The margin is for a server whose clock runs a little faster.
    return lasted >= Duration(watch_length_) * 9 / 10 ? WatchEnd::kOnTime : WatchEnd::kEarly;
  }

  void EndWatch(WatchEnd end, const Response& response) {
    next_ = AfterWatch(end, response.status);
    const auto now = Instant::clock::now();
    if (end != WatchEnd::kOnTime && !list_by_) {  // At random, so that the lists of a process are spread out.
      list_by_ = now + std::chrono::floor<Duration>(options_.list_after_break * (1 - Jitter() / 2));
    }
    if (end != WatchEnd::kOnTime && end != WatchEnd::kEarly) return Fail("watch", response);
    // Events bypass the server's watch cache and get no bookmarks, so compaction would overtake a quiet
    // watch's position every few minutes. But a watch that ran its full time without an event shows that
    // there is none up to the version from before it began. A cache, which can lag, would show no such thing.
    if (end == WatchEnd::kOnTime && version_ == watched_from_ && resource_.plural == "events") {
      if (IsOlder(version_, version_before_watch_)) version_ = version_before_watch_;
      next_ = WatchRecovery::kCheckThenResume;
    }
    if (now >= list_by_.value_or(Instant::max())) next_ = WatchRecovery::kRelist;
    version_before_watch_.clear();
  }

  void OnEvent(const WatchFrame& event) {
    using Type = WatchFrame::Type;
    if (event.type == Type::kError) throw ReadErrorEvent(event.object);
    if (event.type != Type::kBookmark) {
      Deliver(event.type == Type::kDeleted ? Change::kDeleted : Change::kChanged, event.object);
    }
    if (!event.resource_version.empty()) version_ = event.resource_version;
    if (!IsOlder(version_, version_before_watch_)) CaughtUp();
  }

  void CaughtUp() {
    behind_ = false;
    log_.Recovered(recovery_message_);
  }

  void Deliver(Change change, std::string_view object) {
    if (stop_.stop_requested()) return;
    try {
      handler_.OnObject(change, object);
    } catch (const std::exception& error) {
      Skip(NameOf(object) + ": " + error.what(), change == Change::kDeleted);
    }
  }

  // Nothing more comes of a deleted object, so only a new list can make up for a lost deletion.
  void Skip(std::string_view why, bool maybe_deletion) {
    log_.Skipped(resource_, why);
    handler_.OnBadObject(why);
    if (maybe_deletion) throw WatchAborted{WatchEnd::kMalformed, {.error = "a deletion could not be read"}};
  }

  // A resumed watch opens with 200 even if it then replays a backlog or refuses with 410. To claim contact
  // before that would have the handler judge by what it knew before the outage.
  void Contact() {
    if (behind_) return;
    if (std::exchange(passed_over_, false)) spdlog::info("now watching {}", resource_.Describe());
    handler_.OnContact();
  }

  // A custom kind that is not installed or is forbidden is no error. It is listed anew when it is back.
  [[nodiscard]] bool IsPassedOver(const Failure& failure) const {
    return resource_.IsCustom() && failure.refused();
  }

  void Report(const Failure& failure, bool logs = true) {
    if (!IsPassedOver(failure)) {
      if (logs) log_.Failed(failure);
    } else if (!std::exchange(passed_over_, true)) {
      spdlog::info("{}; going on without them", failure.message);
    }
    handler_.OnFailure(failure);
  }

  void Fail(const char* verb, const Response& response) {
    if (stop_.stop_requested()) return;
    const Failure failure{verb, response.status, DescribeFailure(verb, resource_, response),
                          response.throttled()};
    behind_ = true;
    Report(failure, /*logs=*/response.error != kPaused);  // CountPauses logs that, once for all watches.
    if (IsPassedOver(failure)) {
      lacks_version_ = failure.not_found();  // Its CRD is gone, or no longer serves this version.
      next_ = WatchRecovery::kRelist;
      continue_token_.clear();
    }
    auto& backoff = failure.status == 410 ? expiry_backoff_ : backoff_;
    const auto now = Instant::clock::now();
    allowed_at_ = now + response.retry_after;
    retry_at_ = now + backoff.Next(now, Jitter(), response.retry_after);
  }

  Informers& owner_;
  Resource resource_;
  InformerHandler& handler_;
  const InformerOptions options_;
  const std::string recovery_message_ = fmt::format("watching {} again", resource_.Describe());
  std::stop_token stop_;
  FailureLog log_;
  Backoff backoff_;
  Backoff expiry_backoff_;         // A 410 follows most outages, and comes from a server that works again.
  Instant retry_at_, allowed_at_;  // By the back-off, and by the server's Retry-After.
  bool lacks_version_;             // It waits for discovery.
  bool passed_over_ = false;       // That it is not watched has been logged.

  WatchRecovery next_ = WatchRecovery::kRelist;  // The request in flight, or else the next.
  std::string version_;                          // Every change up to this one has been passed on.
  std::string version_before_watch_;             // The server's own, if a check came just before this watch.
  bool behind_ = false;                // From a failure or a long list until the watch has caught up.
  Instant began_;                      // Of the list or the watch.
  std::optional<Instant> down_since_;  // The first of the checks that the server has failed.
  std::optional<Instant> list_by_;     // Set from a break until the next list.
  size_t pauses_ = 0;                  // Those of the thread, at the last Step.

  std::string continue_token_;
  int page_failures_ = 0;
  bool list_unpaged_ = false;
  std::optional<ListParser> page_;

  std::string watched_from_;
  std::chrono::seconds watch_length_{};
  std::optional<WatchParser> stream_;  // Set once the server has accepted the watch.
  size_t watched_bytes_ = 0;

  StreamSink sink_;
  Instant sent_at_;
  std::optional<Exchange> exchange_;
};

Informers::Informers(Client& client, bool share_connections)
    : client_(client),
      share_connections_(share_connections),
      multiplexer_(MakeMultiplexer(kLongestPause)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

Informers::~Informers() = default;

size_t Informers::Start(Resource resource, InformerHandler& handler, const InformerOptions& options) {
  const std::lock_guard lock(mutex_);
  informers_.push_back(std::make_unique<Informer>(*this, std::move(resource), handler, options));
  multiplexer_->Wake();
  return informers_.size() - 1;
}

void Informers::RetryNow(size_t number) {
  const std::lock_guard lock(mutex_);
  informers_.at(number)->retry_now = true;
  multiplexer_->Wake();
}

size_t Informers::CountPauses() {
  // The steady clock stops with a suspended machine, and Now catches up at the server's next answer.
  const WallTime now = Now();
  if (const auto gap = now - std::exchange(ran_at_, now); gap >= kStandstill) {
    ++pauses_;
    spdlog::warn("{} for about {}; nothing is decided until the watches have caught up", kPaused,
                 FormatDuration(std::chrono::floor<std::chrono::seconds>(gap)));
  }
  return pauses_;
}

void Informers::Run(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { multiplexer_->Wake(); });
  std::vector<Informer*> running;
  std::optional<Exchange> discovery;  // One answer serves all that wait for it.
  Gathering gathering;
  for (Instant next; !stop.stop_requested();) {
    const Instant silent_until = multiplexer_->Poll(next);
    for (const std::lock_guard lock(mutex_); running.size() < informers_.size();) {
      running.push_back(informers_[running.size()].get());
    }
    CountPauses();
    size_t watched = 0;
    for (auto* informer : running) {
      informer->Step(silent_until, stop);
      watched += informer->TakeWatchedBytes();
    }
    // The answer to a request is never kept waiting.
    const bool asking = discovery || std::ranges::any_of(running, &Informer::IsAsking);
    const Instant drained_at = asking ? Instant::max() : gathering.After(watched, silent_until >= next);
    const bool due = discovery && silent_until >= discovery->due();
    if (const auto response = due ? discovery->Continue(silent_until) : std::nullopt) {
      discovery.reset();
      const auto found = ReadDiscovery(*response);
      for (auto* informer : running) informer->OnDiscovery(found);
    }
    const auto now = Instant::clock::now();
    auto room = kMostUnanswered - std::count_if(running.begin(), running.end(), [&](const Informer* each) {
                  return each->AwaitsAnswer(now);
                });
    next = std::min(now + kHeartbeat, drained_at);
    for (auto* informer : running) next = std::min(next, informer->StartIfDue(now, room));
    if (!discovery && std::ranges::any_of(running, [&](const auto* it) { return it->WantsDiscovery(now); })) {
      auto request = DiscoveryRequest();
      request.shares_connection = share_connections_;
      discovery.emplace(client_, *multiplexer_, std::move(request), nullptr, stop);
    }
    if (discovery) next = std::min(next, discovery->due());
  }
}

}  // namespace podstall::kube
