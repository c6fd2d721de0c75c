#include "wait/command_tracker.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace podstall::wait {
namespace {

using Tool = Invocation::Tool;

// How long after a program's end the watches may show what it did.
constexpr Duration kWatchLag = 3s;
constexpr Duration kRefreshEvery = 10s;

// What scripts run around Helm, and what never speaks to a cluster.
bool IsHarmless(const Process& process) {
  return process.IsShell() || OneOf(process.Program(), {"awk", "cat", "env", "grep", "jq", "make", "sed",
                                                        "sleep", "tail", "tee", "time", "timeout", "ts"});
}

std::vector<const Process*> AncestorsOf(const Process& process, std::span<const Process> all) {
  std::vector<const Process*> ancestors;
  for (const auto* each = &process; ancestors.size() < all.size();) {
    const auto parent = std::ranges::find(all, each->parent, &Process::pid);
    if (parent == all.end()) break;
    each = ancestors.emplace_back(&*parent);
  }
  return ancestors;
}

// Charts label their hooks by convention only.
bool MayBeHookOf(const std::string& release, const model::Meta& meta) {
  const auto instance = model::Get(meta.labels, "app.kubernetes.io/instance");
  const auto named = instance.empty() ? model::Get(meta.labels, "release") : instance;
  return IsHook(meta) && (named.empty() || Contains(named, release));
}

}  // namespace

CommandTracker::CommandTracker(kube::Client& client, const Release& release, const std::stop_token& stop)
    : client_(client), release_(release), stop_(stop) {
  const auto call = ReadInvocation(Unwrapped(release.command));
  is_kubectl_ = call.tool == Tool::kKubectl;
  runs_helm_ = call.tool == Tool::kHelmfile || !call.release.empty();
}

void CommandTracker::Observe(std::span<const Process> processes) {
  std::set<pid_t> tools;
  std::set<const Process*> known, wrappers;
  std::vector<ToolRun> runs;
  bool kubectl = false, other = false;
  for (const auto& process : processes) {
    const auto call = ReadInvocation(process.argv);
    if (call.tool == Tool::kOther) continue;
    wrappers.insert(&process);
    if (call.tool != Tool::kHelmfile) known.insert(&process);
    for (const auto* ancestor : AncestorsOf(process, processes)) wrappers.insert(ancestor);
    if (!call.writes) continue;
    kubectl = kubectl || call.tool == Tool::kKubectl;
    other = other || (call.tool == Tool::kHelm && call.release.empty());
    tools.insert(process.pid);
    if (!tools_.contains(process.pid)) runs.emplace_back(process);
  }
  tools_ = std::move(tools);
  // A tool's own children are its plugins.
  const auto is_known = [&](const Process* each) { return known.contains(each); };
  other = other || std::ranges::any_of(processes, [&](const Process& process) {
            return !wrappers.contains(&process) && !IsHarmless(process) &&
                   std::ranges::none_of(AncestorsOf(process, processes), is_known);
          });

  const std::lock_guard lock(mutex_);
  std::ranges::move(runs, std::back_inserter(observed_.runs));
  if (kubectl) observed_.kubectl = Instant::clock::now();
  if (other) observed_.other = Instant::clock::now();
}

void CommandTracker::Update(bool ended) {
  const auto now = Instant::clock::now();
  {
    const std::lock_guard lock(mutex_);
    std::ranges::move(std::exchange(observed_.runs, {}), std::back_inserter(runs_));
    const auto since = std::exchange(updated_at_, now) - kWatchLag;
    kubectl_ran_ = observed_.kubectl >= since;
    other_ran_ = observed_.other >= since;
  }
  refreshed_.clear();
  runs_helm_ =
      runs_helm_ || std::ranges::any_of(runs_, [](const ToolRun& run) { return run.record.has_value(); });
  if (!ended && now - refreshed_at_ < kRefreshEvery) return;
  refreshed_at_ = now;
  for (auto& run : runs_) {
    if (run.record && IsHere(run) && (ended || &run == &runs_.back())) run.record->Refresh(client_, stop_);
  }
}

// A cluster can have several addresses. But a release of the same name proves nothing: staging has one too.
bool CommandTracker::IsHere(const ToolRun& run) const {
  return run.server == client_.server() || run.seen_here;
}

bool CommandTracker::IsWatched(const std::string& ns) const {
  return std::ranges::any_of(release_.namespaces,
                             [&](const auto& each) { return each.empty() || each == ns; });
}

bool CommandTracker::Brings(ToolRun& run, const Deployable& workload) {
  const auto& meta = workload.meta;
  if (!run.record || (!IsHook(meta) && meta.owners.empty())) return false;
  if (refreshed_.insert(&run).second) run.record->Refresh(client_, stop_);
  return run.record->Brings(workload) || (!run.record->is_known() && MayBeHookOf(run.call.release, meta));
}

CommandTracker::Claim CommandTracker::Claims(const Deployable& workload) {
  bool claimed = false;
  for (auto& run : runs_) {
    if (run.Has(workload)) claimed = run.seen_here = true;
  }
  if (claimed || std::ranges::any_of(runs_, [&](ToolRun& run) { return Brings(run, workload); }))
    return Claim::kYes;

  const auto& meta = workload.meta;
  const bool only_files = is_kubectl_ && !runs_.empty() && runs_.front().files;
  if (only_files && meta.owners.empty()) return Claim::kNo;
  const bool is_helms = IsHook(meta) || model::Has(meta.annotations, model::kHelmReleaseAnnotation);
  const bool names_release = std::ranges::none_of(
      runs_, [](const ToolRun& run) { return run.call.tool == Tool::kHelm && !run.record; });
  if (kubectl_ran_ && runs_.back().call.tool == Tool::kKubectl && !runs_.back().files)
    runs_.back().seen_here = true;
  if (kubectl_ran_ || (other_ran_ && !(is_helms && runs_helm_ && names_release))) return Claim::kYes;
  return runs_helm_ ? Claim::kNo : Claim::kUnlessHelm;
}

std::vector<model::ObjectRef> CommandTracker::Deployed(std::span<const Deployable> watched, bool last) const {
  std::vector<model::ObjectRef> deployed;
  for (const auto& run : runs_) {
    if (!run.Applies() || !IsHere(run) || !(last || (run.record && run.record->is_repeating()))) continue;
    // What kubectl has read from a pipe or built with Kustomize, only the user's labels can tell.
    const bool by_labels =
        run.call.tool == Tool::kKubectl && !run.files && release_.selector != model::Selector{};
    for (const auto& each : watched) {
      if ((by_labels || run.Has(each)) && each.IsChosenBy(release_.selector) && !each.awaits_person)
        deployed.push_back(each.Ref());
    }
  }
  return deployed;
}

std::vector<model::ObjectRef> CommandTracker::Resources() const {
  std::vector<model::ObjectRef> resources;
  for (const auto& run : runs_) {
    if (!run.Applies() || !IsHere(run) || run.Workloads() == nullptr) continue;
    for (const auto& each : *run.Workloads()) {
      if (IsCustom(each.kind) && each.IsChosenBy(release_.selector)) resources.push_back(each.Ref());
    }
  }
  return resources;
}

bool CommandTracker::MayMake(const model::ObjectRef& resource) const {
  const auto is_it = [&](const model::ObjectRef& each) { return SameName(each, resource); };
  return std::ranges::any_of(Resources(), is_it) || std::ranges::any_of(runs_, [&](const ToolRun& run) {
           return run.record && std::ranges::any_of(run.record->hooks(), is_it, &Deployable::Ref);
         });
}

std::vector<CommandTracker::Unseen> CommandTracker::Elsewhere() const {
  std::vector<Unseen> unseen;
  for (const auto& run : runs_) {
    const bool certain = is_kubectl_ || OneOf(run.call.verb, {"rollout", "run", "scale", "set"}) ||
                         (run.Applies() && (run.record || run.files));
    const auto* workloads = run.Workloads();
    if (OneOf(run.call.verb, {"uninstall", "delete"}) || (run.files && run.files->empty())) continue;
    if (!IsHere(run)) {
      unseen.push_back(
          {fmt::format(
               "{} went to {}, but wait watched {}; give wait the same cluster with --kubeconfig, "
               "--context or --server",
               run.Text(),
               run.server.empty() ? "a cluster whose kubeconfig wait cannot read" : Printable(run.server),
               Printable(client_.server())),
           certain});
      continue;
    }
    std::set<std::string> namespaces;
    if (workloads == nullptr) namespaces.insert(run.ns);
    for (const auto& workload : workloads == nullptr ? std::span<const Deployable>{} : *workloads) {
      // A custom resource is watched wherever it is.
      if (!IsCustom(workload.kind) && workload.Matches(release_.selector))
        namespaces.insert(workload.meta.ns);
    }
    for (const auto& ns : namespaces) {
      if (IsWatched(ns)) continue;
      unseen.push_back(
          {fmt::format("{0} went to namespace {1}, which wait did not watch; give wait -n {1}, or -A "
                       "for several namespaces",
                       run.Text(), Printable(ns)),
           certain});
    }
  }
  return unseen;
}

std::string CommandTracker::WhyNothing() const {
  if (release_.selector != model::Selector{}) return "";
  for (const auto& run : runs_) {
    if (!run.Applies()) continue;
    if (run.call.tool == Tool::kKubectl && !run.files) {
      return fmt::format(
          "{} changed no workload, and wait cannot read its manifests; give wait -f or -l to follow "
          "those that it left as they were",
          run.Text());
    }
    if (const auto* workloads = run.Workloads();
        runs_.size() == 1 && workloads != nullptr && workloads->empty())
      return fmt::format("{} deployed no {}", run.Text(), RollingKindsText());
  }
  return "";
}

}  // namespace podstall::wait
