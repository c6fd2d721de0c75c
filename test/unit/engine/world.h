#pragma once

#include <map>
#include <memory>

#include "engine/load.h"
#include "model/snapshot.h"

namespace podstall::test {

inline constexpr WallTime kStart = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};

// A tracker with a clock that tests move, and as much of an API server as it needs: what it writes
// comes back to it, and outlives a restart.
class World {
 public:
  explicit World(engine::Policy policy = {}, WallTime start = kStart);

  void Put(model::Pod pod);
  void Put(const model::Event& event);
  void Put(const model::Node& node);
  void Put(const model::Namespace& ns);
  void Put(const model::Workload& owner);
  // An object of a kind that only rules read. From then on, such kinds are watched.
  void PutOther(const model::Object& object);
  void Delete(model::Kind kind, const model::Meta& meta);

  // Moves the clock on, deciding at each deadline on the way.
  void RunTo(WallTime time);
  void Run(Duration duration) { RunTo(now + duration); }
  // A new process, which lists what there is.
  void Restart();
  void ExpireEvents() { events_.clear(); }

  [[nodiscard]] engine::StallAnnotations AnnotationsOf(const std::string& pod) const;
  [[nodiscard]] model::Snapshot Snapshot() const;
  [[nodiscard]] engine::Engine& engine() { return *engine_; }
  // The Events so far, such as "InitError init-container ContainerCrashing migrate" and "Recovered".
  [[nodiscard]] std::vector<std::string> Story() const;

  struct Notice {
    WallTime time;
    bool stalled;
    engine::Report report;
  };

  WallTime now;
  bool blind = false;             // News is noted, but nothing is decided.
  engine::Subscriber subscriber;  // From the next restart on.
  std::vector<Notice> notices;
  int patches = 0;
  std::map<diagnosis::Stage, std::vector<Duration>> stage_times;
  std::vector<Duration> startup_times;
  std::vector<std::string> problems;
  std::vector<std::string> slowdowns;  // As "Deployment web: MESSAGE".

 private:
  void On(const engine::Transition& transition);
  void Note(const engine::Report& report, bool stalled);
  void Settle();

  engine::Policy policy_;
  std::unique_ptr<engine::Engine> engine_;
  std::map<std::string, model::Pod> pods_;  // These by UID.
  std::map<std::string, engine::StallAnnotations> annotations_;
  std::map<std::string, model::Event> events_;
  std::map<std::string, model::Workload> owners_;
  std::map<std::string, model::Node> nodes_;  // These by name.
  std::map<std::string, model::Namespace> namespaces_;
  std::map<std::pair<model::Kind, std::string>, model::Object> others_;
  std::vector<std::string> announced_, patched_;  // Written, and not yet seen by the watch.
};

// What one look at `snapshot` finds.
[[nodiscard]] inline std::vector<engine::Report> Judge(const model::Snapshot& snapshot,
                                                       const engine::Policy& policy, WallTime now) {
  return engine::Load(snapshot, policy, now)->List({}, now);
}

// Plays test/data/recordings/NAME.jsonl, as received from a real cluster. With `restart_every`, the
// tracker is restarted at those intervals.
[[nodiscard]] std::unique_ptr<World> Replay(const std::string& name, engine::Policy policy = {},
                                            std::optional<Duration> restart_every = std::nullopt);

}  // namespace podstall::test
