#include "inspector/failed_jobs.h"

#include <map>
#include <set>

#include "base/text.h"
#include "custom/judge.h"
#include "diagnosis/catalogue.h"
#include "diagnosis/causes.h"
#include "diagnosis/why.h"
#include "engine/load.h"
#include "inspector/later_runs.h"
#include "inspector/target.h"
#include "model/rollout_status.h"

namespace podstall::inspector {
namespace {

using diagnosis::Cause;
using diagnosis::PhraseOf;
using diagnosis::Stage;
using model::Kind;
using model::SharedPod;

bool IsAbout(const Item& item, const model::Workload& job) {
  const auto& report = item.report;
  return item.pod != nullptr
             ? Controls(job.meta, "Job", item.pod->meta)
             : report.kind == "Job" && report.ns == job.meta.ns && report.name == job.meta.name;
}

// The Pod's first container that failed by itself, as if that had been its last run.
std::optional<diagnosis::Finding> FailedContainer(model::Pod pod, const state::ClusterView& view,
                                                  const diagnosis::Patterns& patterns, WallTime now) {
  if (!pod.status.reason.empty()) return std::nullopt;  // The kubelet has ended it.
  const auto is_failure = [](const std::optional<model::Terminated>& exit) {
    return exit && (exit->exit_code != 0 || exit->reason == "OOMKilled");
  };
  for (auto* statuses : {&pod.status.init_containers, &pod.status.containers}) {
    for (auto& status : *statuses) {
      const bool stopped = status.terminated && pod.meta.deleted &&
                           status.terminated->reason != "OOMKilled" &&
                           diagnosis::LooksStopped(*status.terminated);
      const bool earlier = stopped || !status.terminated;
      const auto* spec = pod.FindContainer(status.name);
      const bool init = statuses == &pod.status.init_containers;
      if (spec == nullptr || (init && spec->IsSidecar()) ||
          !is_failure(earlier ? status.last : status.terminated))
        continue;
      if (earlier) status.terminated = status.last;
      const diagnosis::Evidence no_events;
      const diagnosis::PodInput input{pod, view, no_events, {}, now};
      auto finding = diagnosis::FinalExitCause(input, {spec, &status, init});
      finding.previous_log = finding.has_log && earlier;
      diagnosis::AddWhy(input, patterns, finding);
      return diagnosis::Finish(std::move(finding), &pod);
    }
  }
  return std::nullopt;
}

// Empty unless one of the Pod's containers has failed.
std::optional<Item> FailedPodItem(const SharedPod& pod, const Inspector& inspector, WallTime now) {
  const auto view = inspector.engine().View();
  auto finding = FailedContainer(*pod, view, inspector.policy().patterns, now);
  if (!finding) return std::nullopt;
  const int server_minor = inspector.snapshot().server_minor;
  auto item = Undiagnosed(pod, inspector.owners(), server_minor);
  item.diagnosed = item.report.finished = true;
  item.report.stage = pod->IsInitContainer(finding->container) ? Stage::kInitError : Stage::kCrashing;
  item.report.since =
      std::min(pod->FindStatus(finding->container)->LatestExit()->finished.value_or(now), now);
  item.report.finding = *std::move(finding);
  item.SetPod(pod, server_minor);
  item.unread = view.log_requests();
  item.log_problem = inspector.logs().ProblemOf(pod->meta.ns, pod->meta.name);
  return item;
}

// Explains one Job that has failed.
class FailedJob {
 public:
  FailedJob(const model::Workload& job, const Inspector& inspector)
      : job_(job),
        failure_(*FailureOf(job)),
        inspector_(inspector),
        failed_at_(std::min(failure_.changed.value_or(inspector.at()), inspector.at())),
        pods_(inspector.PodsOf({job.kind, job.meta.ns, job.meta.name})) {
    std::erase_if(pods_, [&](const SharedPod& pod) {
      return pod->status.phase == "Succeeded" || !Controls(job.meta, "Job", pod->meta);
    });
    std::ranges::stable_sort(pods_, std::ranges::greater{},
                             [](const auto& pod) { return pod->meta.created; });
  }

  // Returns the name in the item that tells most.
  std::string AddTo(std::vector<Item>& items, bool named) const {
    const auto is_its = [&](const Item& item) { return IsAbout(item, job_); };
    // Its Pods are being stopped. Only one that will not go is still of interest.
    std::erase_if(items, [&](const Item& item) {
      return is_its(item) && !item.report.finished &&
             (!item.report.stalled || item.report.stage != Stage::kTerminating);
    });
    const auto is_last = [&](const Item& item) {
      return is_its(item) && item.report.finished &&
             (!item.pod || (!pods_.empty() && item.pod == pods_.front()));
    };
    auto known = std::ranges::find_if(items, is_last);
    if (known == items.end()) {
      auto last = LastAttempt();
      std::erase_if(items, [&](const Item& item) { return last.pod != nullptr && item.pod == last.pod; });
      known = items.insert(items.end(), std::move(last));
    }
    for (auto& item : items) {
      if (is_its(item) && item.report.finished) MarkFailed(item, named);
    }
    return known->report.name;
  }

  [[nodiscard]] std::optional<Item> LastFailedPod() const {
    for (const auto& pod : pods_) {
      if (auto item = FailedPodItem(pod, inspector_, failed_at_)) return item;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool ByDeadline() const { return failure_.reason == "DeadlineExceeded"; }

  void MarkFailed(Item& item, bool named) const {
    auto& report = item.report;
    item.failed = true;
    report.stalled = report.stalled || named;
    report.stalls_at.reset();
    item.workload_pods = std::max(item.workload_pods, pods_.size());
    auto why = diagnosis::Found("JobHasFailed", "", job_.meta.name, failure_.reason);
    why.evidence = {fmt::format("Job {}: condition {}, {}: {}", job_.meta.name, failure_.type,
                                failure_.reason, failure_.message)};
    why = Finish(std::move(why));
    report.finding.Extend(why.message + " ", "");
    report.finding.evidence.push_back(std::move(why.evidence.front()));
    const auto* owner = job_.meta.Controller();
    const bool scheduled = owner != nullptr && owner->kind == "CronJob";
    item.afterwards = TextOf(scheduled ? PhraseOf("AfterJobOfCronJob") : PhraseOf("AfterJob"));
  }

  [[nodiscard]] Item LastAttempt() const {
    if (auto item = LastFailedPod()) return *std::move(item);
    if (auto held = HeldBeforeItsApp()) return *std::move(held);
    return WithoutExit();
  }

  // What the engine found at the time of the failure, if the app never ran.
  [[nodiscard]] std::optional<Item> HeldBeforeItsApp() const {
    model::Snapshot then{.workloads = {job_}, .complete = {{Kind::kEvent, job_.meta.ns}}};
    for (const auto& pod : pods_) {
      auto before_deletion = *pod;
      before_deletion.meta.deleted.reset();
      then.pods.push_back(std::move(before_deletion));
    }
    for (const auto* event : LikelyEvents()) then.events.push_back(*event);
    for (auto& report : engine::Load(then, inspector_.policy(), failed_at_)->List({}, failed_at_)) {
      if (report.kind != "Job" || !report.finished) continue;
      report.stalled = false;  // It was then.
      return Item{.report = std::move(report)};
    }
    return std::nullopt;
  }

  // Those that may be about it or its Pods.
  [[nodiscard]] std::vector<const model::Event*> LikelyEvents() const {
    constexpr size_t kKeptInPodName = 50;
    auto events = inspector_.index().EventsAbout(job_.meta.ns, job_.meta.name.substr(0, kKeptInPodName));
    std::erase_if(events, [&](const model::Event* event) { return event->Last() < job_.meta.created; });
    return events;
  }

  // No container's status shows a failure.
  [[nodiscard]] Item WithoutExit() const {
    const auto* above = model::WorkloadAbove(job_);
    Item item{.report = {.api_version = "batch/v1",
                         .kind = "Job",
                         .ns = job_.meta.ns,
                         .name = job_.meta.name,
                         .uid = job_.meta.uid,
                         .workload = above != nullptr ? model::WorkloadName{above->kind, above->name}
                                                      : model::WorkloadName{"Job", job_.meta.name}}};
    if (!pods_.empty()) item = Undiagnosed(pods_.front(), inspector_.owners(), snapshot_.server_minor);
    const auto& containers = job_.template_spec.containers;
    auto finding =
        As(Cause::kJobFailed, {.container = containers.size() == 1 ? containers.front().name : ""});
    if (ByDeadline()) finding.subcause = diagnosis::SubcauseNamed("JobDeadline");
    finding.evidence = item.report.finding.evidence;
    finding.phrases = {ByDeadline() ? PhraseOf("JobDeadline") : PhraseOf("JobBackOffLimit")};
    if (item.pod == nullptr) {
      for (const auto* event : LikelyEvents()) {
        const auto fact = state::ToFact(*event);
        if (!fact || fact->kind != state::FactKind::kRestartBackOff ||
            event->about.name.rfind('-') != job_.meta.name.size())
          continue;
        finding.container = fact->container;
        finding.evidence = {Describe(*fact)};
        finding.phrases = {PhraseOf("KeptFailing", "Container " + finding.container)};
      }
      const bool unsaved =
          inspector_.feed().cluster() == nullptr && !snapshot_.HasAll(Kind::kPod, job_.meta.ns);
      finding.phrases.push_back(unsaved ? PhraseOf("JobPodsUnsaved") : PhraseOf("JobPodsGone"));
    } else if (!item.pod->status.reason.empty()) {
      finding.phrases.clear();
      finding.message = item.report.finding.message;
    }
    finding.has_log = item.pod != nullptr && !finding.container.empty();
    item.report.finding = Finish(std::move(finding));
    item.diagnosed = item.report.finished = true;
    item.report.stage = ByDeadline() ? Stage::kFinishing : Stage::kCrashing;
    item.report.since = failed_at_;
    return item;
  }

  const model::Workload& job_;
  const model::Condition& failure_;
  const Inspector& inspector_;
  const model::Snapshot& snapshot_ = inspector_.snapshot();
  const WallTime failed_at_;
  std::vector<SharedPod> pods_;  // Those that have not succeeded, the newest first.
};

bool IsIgnored(const model::Workload& job, const Inspector& inspector) {
  auto of_pods = job.template_meta;
  of_pods.ns = job.meta.ns;
  return inspector.LimitsOf(of_pods).ignored();
}

// For the newest Pod of a Job that has not given up, or that cannot be seen.
std::optional<Item> LatestFailure(const SharedPod& newest, const Inspector& inspector) {
  if (newest->status.phase != "Failed") return std::nullopt;
  const auto* job = inspector.owners().ControllerOf(newest->meta);
  const bool unseen = job == nullptr || !Controls(job->meta, "Job", newest->meta);
  if (!unseen && (FailureOf(*job) != nullptr || model::IsTrue(job->conditions, "Complete")))
    return std::nullopt;
  auto item = FailedPodItem(newest, inspector, inspector.at());
  if (!item) return std::nullopt;
  item->failed = unseen;
  item->report.finding.Extend("", TextOf(unseen ? PhraseOf("JobUnseen") : PhraseOf("JobRetries")));
  return item;
}

void KeepNewer(SharedPod& newest, const SharedPod& pod) {
  if (!newest || pod->meta.created >= newest->meta.created) newest = pod;
}

// For a target that has no item, but may have nothing but failed Pods.
std::optional<Item> WhyOwnerFailed(const Inspector& inspector, const Scope& scope) {
  SharedPod newest, newest_of_job;
  bool all_failed = true;
  inspector.ForEachPod(scope, [&](const SharedPod& pod) {
    KeepNewer(pod->IsOfJob() ? newest_of_job : newest, pod);
    // Kubernetes' own workloads replace a failed Pod, or want it no more.
    const auto* owner = pod->meta.Controller();
    all_failed = all_failed && pod->status.phase == "Failed" &&
                 (owner == nullptr || !model::ParseWorkloadKind(owner->kind));
  });
  if (newest_of_job) return LatestFailure(newest_of_job, inspector);
  if (!newest || !all_failed) return std::nullopt;
  return WhyPodFailed(inspector, Undiagnosed(newest, inspector.owners(), inspector.snapshot().server_minor));
}

// Where Jobs cannot be read, their Pods tell which have failed lately. Returns whether any has.
bool AddUnseenJobs(std::vector<Item>& items, const Inspector& inspector, const Scope& scope) {
  const auto& snapshot = inspector.snapshot();
  const ScopeFilter filter(inspector.owners(), scope);
  std::set<std::pair<std::string, std::string>> jobs;
  snapshot.pods.ForEachUnhealthy([&](const model::Pod& pod) {
    if (pod.status.phase == "Failed" && pod.IsOfJob() && !snapshot.HasAll(Kind::kJob, pod.meta.ns) &&
        filter.Takes(pod) && !inspector.LimitsOf(pod.meta).ignored())
      jobs.emplace(pod.meta.ns, pod.meta.Controller()->name);
  });
  for (const auto& item : items) {
    if (item.pod && item.pod->IsOfJob()) jobs.erase({item.report.ns, item.pod->meta.Controller()->name});
  }
  const size_t before = items.size();
  for (const auto& [ns, name] : jobs) {
    auto item = WhyOwnerFailed(inspector, Scope::Of({Kind::kJob, ns, name}));
    if (item && item->failed && item->report.since >= inspector.at() - kFailedJobListed)
      items.push_back(*std::move(item));
  }
  return items.size() > before;
}

// What the custom resource that the scope names says of itself. Empty unless all of that name agree.
std::optional<custom::State> NamedState(const Inspector& inspector, const Scope& scope) {
  std::set<custom::State> states;
  for (const auto& object : NamedObjects(inspector.snapshot(), scope)) {
    if (const auto* resource = std::get_if<model::CustomResource>(&object))
      states.insert(custom::Judge(*resource).state);
  }
  return states.size() == 1 ? std::optional(*states.begin()) : std::nullopt;
}

// Whether a resource that does not fail has got over a failed Job under it: a later one with the same
// containers has succeeded, or it failed before `recent`. A CronJob's last run counts at any age.
bool IsPast(const model::Workload& job, MaybeTime recent, const ScopeFilter& filter,
            const model::Snapshot& snapshot, LaterRuns& later) {
  const auto* owner = job.meta.Controller();
  if (owner != nullptr && owner->kind == "CronJob") return later.Supersede(job);
  const auto failed = FailureOf(job)->changed;
  const auto redoes = [&](const model::Workload& other) {
    return other.kind == Kind::kJob && other.meta.created > job.meta.created &&
           other.meta.created >= failed && model::IsTrue(other.conditions, "Complete") &&
           other.meta.ns == job.meta.ns && filter.Takes(other) &&
           std::ranges::equal(other.template_spec.containers, job.template_spec.containers,
                              [](const auto& a, const auto& b) { return a.name == b.name; });
  };
  return failed < recent || std::ranges::any_of(snapshot.workloads, redoes);
}

// Each Job is shown only its own items. Returns the name in the item that tells most of the last.
std::string AddFailedJobs(std::vector<Item>& items, std::span<const model::Workload* const> jobs,
                          const Inspector& inspector, bool named) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Item>> of_job;
  for (const auto* job : jobs) of_job.try_emplace({job->meta.ns, job->meta.name});
  size_t kept = 0;
  for (auto& item : items) {
    const bool of_a_job = item.pod ? item.pod->IsOfJob() : item.report.kind == "Job";
    const auto& name = of_a_job && item.pod ? item.pod->meta.Controller()->name : item.report.name;
    if (const auto own = of_job.find({item.report.ns, name}); of_a_job && own != of_job.end()) {
      own->second.push_back(std::move(item));
    } else if (auto& place = items[kept++]; &place != &item) {
      place = std::move(item);
    }
  }
  items.resize(kept);
  std::string telling;
  for (const auto* job : jobs)
    telling = FailedJob(*job, inspector).AddTo(of_job[{job->meta.ns, job->meta.name}], named);
  for (auto& [name, own] : of_job) std::ranges::move(std::exchange(own, {}), std::back_inserter(items));
  return telling;
}

auto FindNamed(std::vector<Item>& items, const std::string& name) {
  return std::ranges::find(items, name, [](const Item& item) { return item.report.name; });
}

}  // namespace

void AddWhyRootsFailed(std::vector<Item>& items, const Inspector& inspector) {
  std::map<const model::Workload*, std::optional<Item>> last_pods;
  for (auto& item : items) {
    auto& links = item.report.chain.links;
    if (links.empty() || !IsFailedJob(*links.back())) continue;
    auto& root = Edit(links.back());
    const auto* job = inspector.FindWorkload({Kind::kJob, root.ns, root.name});
    if (job == nullptr || FailureOf(*job) == nullptr) continue;
    const auto [entry, is_new] = last_pods.try_emplace(job);
    auto& last = entry->second;
    if (is_new) last = FailedJob(*job, inspector).LastFailedPod();
    if (!last) continue;
    if (is_new) item.unread = last->unread;
    auto finding = last->report.finding;
    finding.Extend(root.message + " ", "");
    root.subcause = PublicName(finding.subcause);
    std::tie(root.message, root.quote, root.full_message) =
        std::tie(finding.message, finding.quote, finding.full_message);
  }
}

Item WhyJobFailed(const Inspector& inspector, const model::Workload& job, std::vector<Item> items) {
  const auto telling = FailedJob(job, inspector).AddTo(items, /*named=*/true);
  return std::move(*FindNamed(items, telling));
}

Item UnreadJob(engine::Report identity, const state::WorkloadState& job) {
  Item item{.report = std::move(identity), .failed = true};
  auto& report = item.report;
  report.finding = Finish(diagnosis::Found("JobUnread", "", report.name, diagnosis::Quoted(job.failure)));
  report.stage = Stage::kCrashing;
  report.since = job.completed;
  report.finished = true;
  return item;
}

Item WhyPodFailed(const Inspector& inspector, Item item) {
  if (!item.pod || item.pod->status.phase != "Failed") return item;
  if (auto failure = item.diagnosed ? std::nullopt : FailedPodItem(item.pod, inspector, inspector.at()))
    item = *std::move(failure);
  item.failed = true;
  return item;
}

void AddFailures(Explanation& explanation, const Inspector& inspector, const Scope& scope) {
  auto& items = explanation.items;
  if (scope.target && scope.target->IsPod()) {
    for (auto& item : items) item = WhyPodFailed(inspector, std::move(item));
    return;
  }
  using enum custom::State;
  const auto state = NamedState(inspector, scope);
  if (state == kDone) {  // A run that has succeeded has retried its failed steps, or did not need them.
    std::erase_if(items, [](const Item& item) { return item.report.finished; });
    return;
  }

  const ScopeFilter filter(inspector.owners(), scope);
  const auto recent =
      state == kHealthy || state == kPaused ? MaybeTime(explanation.at - kFailedJobListed) : std::nullopt;
  LaterRuns later(inspector.index());
  std::vector<const model::Workload*> failed;
  for (const auto& job : inspector.snapshot().workloads) {
    const auto* failure = job.kind == Kind::kJob ? FailureOf(job) : nullptr;
    if (failure == nullptr || !filter.Takes(job)) continue;
    if (!scope.target && (failure->changed < explanation.at - kFailedJobListed || IsIgnored(job, inspector)))
      continue;
    if (state && state != kFailing && IsPast(job, recent, filter, inspector.snapshot(), later)) {
      std::erase_if(items, [&](const Item& item) { return item.report.finished && IsAbout(item, job); });
      continue;
    }
    if ((!scope.target || scope.target->kind != "Job") && later.Supersede(job)) continue;
    failed.push_back(&job);
  }
  const auto telling = AddFailedJobs(items, failed, inspector, scope.target.has_value());
  if (auto item = scope.target && items.empty() ? WhyOwnerFailed(inspector, scope) : std::nullopt;
      item && item->report.since >= recent) {
    item->report.stalled = item->failed;
    items.push_back(*std::move(item));
  }
  const bool any_unseen = !scope.target && AddUnseenJobs(items, inspector, scope);
  if (telling.empty() && !any_unseen) return;

  Sort(items);
  // The first is shown in full, and should be the last attempt.
  const auto last = FindNamed(items, telling);
  if (scope.target && items.front().failed && last != items.end()) std::rotate(items.begin(), last, last + 1);
}

}  // namespace podstall::inspector
