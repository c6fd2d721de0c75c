#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>
#include <mutex>

#include "base/fairness.h"
#include "controller/subscriber.h"

// How init containers have exited, over time.
namespace podstall::history {

// The end of one run.
struct Exit {
  std::string ns, kind, name, container;  // `kind` and `name` are the workload's.
  int code = 0;
  WallTime at;
  bool cut = false;  // Earlier ones of its namespace were dropped for lack of room.
  int64_t id = 0;    // The same in every process.

  Need need = Need::kNeeded;  // These two are for KeepFairly.
  size_t depth = 0;
};

// Counts exits by code and by step of time. For one workload, it also tells the containers apart.
class ExitTally {
 public:
  struct Row {
    std::string container;
    int code = 0;
    size_t count = 0;
    std::vector<size_t> counts;  // For each step.
  };

  // An empty name takes all. The steps are of a round length, so the first may begin before `since`.
  ExitTally(std::string its_ns, std::string its_kind, std::string its_name, WallTime since, WallTime now);

  void Add(const Exit& exit);
  // The commonest, with the failures first.
  [[nodiscard]] std::vector<Row> Rows(size_t most) const;
  [[nodiscard]] size_t size() const { return rows_.size(); }

  const std::string ns, kind, name;
  const Duration step;
  const WallTime from;
  MaybeTime complete_from;  // Set if some of the earlier ones may have been dropped.

 private:
  const size_t steps_;
  std::map<std::pair<std::string, int>, Row> rows_;
};

// The exits that Pods show, each once. Safe from any thread.
class ExitLog : public controller::Subscriber {
 public:
  static constexpr size_t kUsualCapacity = 10'000;

  // Beyond `capacity`, the namespaces that have the most lose their oldest.
  explicit ExitLog(size_t capacity = kUsualCapacity) : capacity_(capacity) {}

  void On(const engine::Transition& transition) override;
  void Add(Exit exit);

  void AddTo(ExitTally& tally) const;
  // Empties it. A Pod may show one of these again.
  [[nodiscard]] std::vector<Exit> Take();
  [[nodiscard]] bool empty() const;

 private:
  void Evict();

  const size_t capacity_;
  mutable std::mutex mutex_;
  std::vector<Exit> exits_;
  absl::flat_hash_set<int64_t> ids_;
};

}  // namespace podstall::history
