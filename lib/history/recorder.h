#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "controller/subscriber.h"
#include "history/ledger.h"
#include "history/store.h"

namespace podstall::history {

// Keeps a Ledger, and writes its changes on a thread of its own. No call waits for the disk, and nothing that
// is wrong with the file throws: it is logged, and tried again. Safe from any thread.
class Recorder : public controller::Subscriber {
 public:
  // `namespaces` are those that are watched; none stands for all.
  Recorder(config::History settings, std::vector<std::string> namespaces);
  // Writes what is left, if the file lets it.
  ~Recorder() override = default;

  void On(const engine::Transition& transition) override;
  void OnTurn(const controller::Turn& turn) override;

  // Why the history is not complete. Empty if it is.
  [[nodiscard]] std::string Problem() const;
  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  void Work(const std::stop_token& stop);
  // Writes one batch. Returns false if that failed.
  bool Flush();
  void Open();
  void WriteBatch();
  void Report(const std::string& problem);
  void ReportDeleted();

  const config::History settings_;
  const std::vector<std::string> namespaces_;
  const WallTime started_ = Now();

  ExitLog exits_;  // Those that have yet to be taken.

  mutable std::mutex mutex_;  // For the six below. It is never held during I/O.
  std::condition_variable_any changed_;
  Ledger ledger_;
  bool confirmed_ = false;  // The engine has been up to date everywhere, so what it lacks has ended.
  std::string problem_;
  bool exits_due_ = false;
  WallTime exits_due_at_;

  // The thread's own.
  std::optional<Store> store_;
  std::vector<Sighting> batch_;  // Taken, and not yet written.
  std::vector<Exit> exit_batch_;
  bool closed_unseen_ = false;
  bool told_of_drops_ = false, told_of_limits_ = false;
  Limits limits_;    // The file's, when it was last written.
  Deleted deleted_;  // Not yet in the log.
  std::chrono::steady_clock::time_point next_report_;
  std::jthread thread_;  // Last: it uses the rest.
};

}  // namespace podstall::history
