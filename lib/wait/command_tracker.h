#pragma once

#include <mutex>
#include <set>

#include "wait/tool_run.h"

namespace podstall::wait {

// What the command does, as far as the programs that it runs show it: which releases it deploys, and where.
// That tells its changes from those of another pipeline.
class CommandTracker {
 public:
  // The arguments must outlive it.
  CommandTracker(kube::Client& client, const Release& release, const std::stop_token& stop);

  // Takes the command's processes, many times a second. It alone is safe from another thread.
  void Observe(std::span<const Process> processes);
  // Takes in what was observed, before each round of questions. `ended` says that the command has.
  void Update(bool ended);

  enum class Claim : uint8_t {
    kNo,
    kUnlessHelm,  // Nothing shows who changed it. It is another's if the command turns out to run Helm.
    kYes,
  };
  // Whether the command is behind a change that the watches have just shown.
  [[nodiscard]] Claim Claims(const Deployable& workload);
  [[nodiscard]] bool runs_helm() const { return runs_helm_; }

  // The workloads that it has deployed, changed or not. Before the `last` call, only those that it will not
  // change.
  [[nodiscard]] std::vector<model::ObjectRef> Deployed(std::span<const Deployable> watched, bool last) const;
  // The custom resources in its manifests, as far as those are known.
  [[nodiscard]] std::vector<model::ObjectRef> Resources() const;
  // Whether it is one of those, or a hook of its Helm releases.
  [[nodiscard]] bool MayMake(const model::ObjectRef& resource) const;

  struct Unseen {
    std::string sentence;
    bool certain = false;  // Otherwise it may have held no workload.
  };
  // What has gone to a cluster or a namespace that is not watched.
  [[nodiscard]] std::vector<Unseen> Elsewhere() const;
  // Why those of its runs that were watched may have left nothing to follow, or "".
  [[nodiscard]] std::string WhyNothing() const;

 private:
  using Instant = std::chrono::steady_clock::time_point;
  struct Observed {
    std::vector<ToolRun> runs;
    // When kubectl last wrote, and when a program ran that might have.
    Instant kubectl = Instant::min(), other = Instant::min();
  };

  [[nodiscard]] bool IsHere(const ToolRun& run) const;
  [[nodiscard]] bool IsWatched(const std::string& ns) const;
  [[nodiscard]] bool Brings(ToolRun& run, const Deployable& workload);

  kube::Client& client_;
  const Release& release_;
  const std::stop_token& stop_;

  std::set<pid_t> tools_;  // Those of the last Observe.
  std::mutex mutex_;
  Observed observed_;

  std::vector<ToolRun> runs_;
  std::set<const ToolRun*> refreshed_;  // Since the last Update.
  bool is_kubectl_ = false, runs_helm_ = false;
  bool kubectl_ran_ = false, other_ran_ = false;  // Since a little before the last Update but one.
  Instant updated_at_ = Instant::clock::now(), refreshed_at_ = updated_at_;
};

}  // namespace podstall::wait
