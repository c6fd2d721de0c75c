#include "history/recorder.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <utility>

#include "base/text.h"
#include "controller/series.h"

namespace podstall::history {
namespace {

constexpr size_t kBatch = 500;
// Between two transactions, readers get their turn and changes gather.
constexpr Duration kRest = 50ms;
constexpr Duration kBetweenExits = 2s;  // In a large cluster they never stop coming.
constexpr Duration kFirstRetry = 1s;
constexpr Duration kLongestRetry = 30s;
constexpr Duration kLongestLastFlush = 5s;
constexpr Duration kBetweenReports = 1h;  // A history at its limits deletes all the time.

std::string DropsText(uint64_t dropped) {
  return fmt::format(
      "the history lacks {} stalls of the busiest namespaces: it follows at most {} workloads at once",
      dropped, Ledger::kUsualCapacity);
}

}  // namespace

Recorder::Recorder(config::History settings, std::vector<std::string> namespaces)
    : settings_(std::move(settings)),
      namespaces_(std::move(namespaces)),
      thread_([this](const std::stop_token& stop) {
        Work(stop);
        ReportDeleted();
      }) {}

void Recorder::On(const engine::Transition& transition) {
  exits_.On(transition);
  const auto* stalled = std::get_if<engine::Stalled>(&transition);
  const auto* ended = std::get_if<engine::Ended>(&transition);
  if (stalled == nullptr && ended == nullptr) return;
  const std::lock_guard lock(mutex_);
  if (stalled != nullptr) return ledger_.On(*stalled);
  ledger_.On(*ended);
  if (ledger_.HasChanges()) changed_.notify_one();
}

void Recorder::OnTurn(const controller::Turn& turn) {
  if (turn.current_at != turn.now) return;
  const std::lock_guard lock(mutex_);
  ledger_.Confirm(turn.now);
  if (!exits_.empty() && std::chrono::abs(turn.now - exits_due_at_) >= kBetweenExits) {
    exits_due_ = true;
    exits_due_at_ = turn.now;
  }
  if ((turn.everywhere && !std::exchange(confirmed_, true)) || ledger_.HasChanges() || exits_due_)
    changed_.notify_one();
}

std::string Recorder::Problem() const {
  const std::lock_guard lock(mutex_);
  return problem_.empty() && ledger_.dropped() > 0 ? DropsText(ledger_.dropped()) : problem_;
}

std::vector<prometheus::MetricFamily> Recorder::Collect() const {
  const std::lock_guard lock(mutex_);
  return {controller::Gauge("podstall_history_writable", "0 while the history's file cannot be written.",
                            problem_.empty() ? 1 : 0),
          controller::Counter("podstall_history_dropped_total",
                              "Stalls left out of the history for lack of room in memory.",
                              static_cast<double>(ledger_.dropped()))};
}

void Recorder::Report(const std::string& problem) {
  std::unique_lock lock(mutex_);
  const bool is_new = std::exchange(problem_, problem) != problem;
  const uint64_t dropped = ledger_.dropped();
  lock.unlock();
  if (is_new && problem.empty()) spdlog::warn("the history {} is being written again", settings_.file);
  if (is_new && !problem.empty()) spdlog::error("{}. Detection goes on", problem);
  if (dropped > 0 && !std::exchange(told_of_drops_, true)) spdlog::warn("{}", DropsText(dropped));
}

void Recorder::ReportDeleted() {
  const auto report = [&](int64_t count, std::string_view key, const std::string& limit) {
    if (count == 0) return;
    spdlog::warn("deleted {} episode{} from the history {}, to keep to its {} of {}; history.{} sets another",
                 count, count == 1 ? "" : "s", settings_.file, key, limit, key);
    next_report_ = std::chrono::steady_clock::now() + kBetweenReports;
  };
  const auto [by_age, by_size] = std::exchange(deleted_, {});
  report(by_age, "maxAge", FormatDuration(limits_.max_age.value_or(0s)));
  report(by_size, "maxSize", fmt::format("{}Mi", limits_.max_bytes.value_or(0) >> 20));
}

void Recorder::Open() {
  const auto& limits = store_.emplace(settings_).limits();
  if ((limits.max_age && limits.max_bytes) || std::exchange(told_of_limits_, true)) return;
  spdlog::warn("the history {} has no {}; to limit it, set that under history in the configuration",
               settings_.file,
               limits.max_age     ? "maxSize"
               : limits.max_bytes ? "maxAge"
                                  : "maxAge or maxSize");
}

void Recorder::WriteBatch() {
  const auto deleted = store_->Write(batch_, Now(), exit_batch_);
  exit_batch_.clear();
  batch_.clear();
  if (store_->limits() != limits_) {
    ReportDeleted();
    limits_ = store_->limits();
    next_report_ = {};
  }
  deleted_.by_age += deleted.by_age;
  deleted_.by_size += deleted.by_size;
  if (std::chrono::steady_clock::now() >= next_report_) ReportDeleted();
}

bool Recorder::Flush() {
  try {
    const bool opens = !store_;
    if (opens) Open();
    if (!batch_.empty() || !exit_batch_.empty()) WriteBatch();

    std::unique_lock lock(mutex_);
    if (opens) ledger_.TouchAll();  // It may be another file.
    batch_ = ledger_.Take(kBatch);
    const bool all_taken = confirmed_ && !ledger_.HasChanges();
    exits_due_ = false;
    lock.unlock();
    exit_batch_ = exits_.Take();

    WriteBatch();
    if (all_taken && !closed_unseen_) store_->CloseUnseen(namespaces_, started_);
    closed_unseen_ = closed_unseen_ || all_taken;
    Report("");
    return true;
  } catch (const std::exception& error) {
    store_.reset();
    Report(Printable(error.what()));
    return false;
  }
}

void Recorder::Work(const std::stop_token& stop) {
  Duration retry = kFirstRetry;
  while (!stop.stop_requested()) {
    const bool written = Flush();
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, written ? kRest : retry, [] { return false; });
    retry = written ? kFirstRetry : std::min(2 * retry, kLongestRetry);
    // Episodes grow old without any change.
    if (written) {
      changed_.wait_for(lock, stop, std::min(kConfirmEvery, limits_.max_age.value_or(kConfirmEvery)), [this] {
        return ledger_.HasChanges() || exits_due_ || (confirmed_ && !closed_unseen_);
      });
    }
  }

  const auto give_up = std::chrono::steady_clock::now() + kLongestLastFlush;
  const auto has_changes = [this] {
    const std::lock_guard lock(mutex_);
    return ledger_.HasChanges();
  };
  const auto flush_all = [&] {
    while (Flush() && std::chrono::steady_clock::now() < give_up) {
      if (!has_changes()) return true;
    }
    return false;
  };
  // What has ended comes first. Then the rest is known to have lasted until now.
  if (!flush_all()) return;
  {
    const std::lock_guard lock(mutex_);
    ledger_.TouchAll();
  }
  flush_all();
}

}  // namespace podstall::history
