#include "inspector/inspector.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "custom/row.h"
#include "engine/load.h"
#include "inspector/details.h"
#include "inspector/failed_jobs.h"
#include "inspector/log_tail.h"
#include "inspector/mends.h"
#include "inspector/named.h"
#include "inspector/questions.h"
#include "inspector/siblings.h"
#include "inspector/target.h"
#include "inspector/untraced.h"

namespace podstall::inspector {
namespace {

using model::SharedPod;

// Without this note, explain would seem to deny a stall that has just paged.
void NoteOtherLimits(Explanation& explanation) {
  const auto early = std::ranges::count_if(explanation.items, [&](const Item& item) {
    return item.pod && !item.report.stalled && item.report.stalls_at &&
           engine::StallAnnotations::Of(item.pod->meta).stage == Name(item.report.stage);
  });
  if (early == 0) return;
  explanation.notes.push_back(
      fmt::format("The controller already reports {} as stalled. To judge by its limits, pass its --config "
                  "or --stall-after.",
                  Counted(static_cast<size_t>(early), "Pod")));
}

engine::Policy ForFeed(engine::Policy policy, const Feed& feed) {
  policy.reads_logs = policy.reads_logs && feed.has_logs();
  return policy;
}

bool AnyFailed(const model::PodList& pods) {
  bool any = false;
  pods.ForEachUnhealthy([&](const model::Pod& pod) { any = any || pod.status.phase == "Failed"; });
  return any;
}

// Files an object under its name and those of all that own it.
void FileByNames(const model::NameTable::File& file, const auto& meta, const model::Owners& owners) {
  file("", meta.name);
  for (const auto* owner : owners.Above(meta.ns, meta.owners)) file("", owner->name);
  // A ReplicaSet that cannot be seen is named after its Deployment.
  for (const auto& owner : meta.owners)
    file("", std::string_view(owner.name).substr(0, owner.name.rfind('-')));
}

}  // namespace

Inspector::Inspector(std::shared_ptr<Feed> feed, Scope scope, engine::Policy policy, WallTime at,
                     const LogOptions& log_options)
    : feed_(std::move(feed)),
      scope_(std::move(scope)),
      policy_(ForFeed(std::move(policy), *feed_)),
      log_time_limit_(log_options.time_limit),
      at_(at) {
  const auto fetch = [this](const watch::Selection& selection) { return feed_->Fetch(selection); };
  Questions questions;
  std::vector<state::LogRequest> requests;
  const auto list = [&] {
    reports_.clear();
    auto reports =
        questions.List(*engine_, EngineFilter(), at_, fetch, policy_.reads_logs ? &requests : nullptr);
    if (!reports) return false;
    reports_ = *std::move(reports);
    return true;
  };
  // For new objects the engine is loaded anew, since it stands in for those that it lacks, such as
  // EndpointSlices.
  for (bool settled = false; !settled;) {
    engine_.reset();
    engine_ = engine::Load(snapshot(), policy_, at_);
    logs_.Repeat(*engine_, at_);
    if (scope_.target) IndexObjects();  // For the filter.
    settled = list() && !feed_->FetchUnasked();
    // A fetch may add objects that call for no new round.
    if (settled && (!scope_.target || feed_->cluster() != nullptr)) IndexObjects();
    while (settled) {
      IndexReports();
      if (!ReadLogs(std::exchange(requests, {}), log_options)) break;
      settled = list();
    }
  }
  CompareSiblings(reports_, *feed_, at_);
  feed_->Attach(*engine_);
}

bool Inspector::ReadLogs(std::vector<state::LogRequest> requests, const LogOptions& options) {
  if (!policy_.reads_logs || (requests.empty() && !AnyFailed(snapshot().pods))) return false;
  using Names = std::tuple<std::string, std::string, std::string>;
  std::map<Names, std::vector<state::LogRequest>> of_pod, of_workload;
  std::ranges::sort(requests, {}, &state::LogRequest::pod);
  for (auto& request : requests) {
    of_pod[{request.ns, "Pod", request.pod}].push_back(request);
    of_workload[{request.ns, request.workload.kind, request.workload.name}].push_back(std::move(request));
  }

  // Saved logs cost no request, so each Pod's own counts.
  const bool saved = feed_->cluster() == nullptr;
  std::vector<LogBook::Want> wants;
  const auto want = [&](std::vector<state::LogRequest>& some, bool own, bool if_running) {
    for (auto& request : std::exchange(some, {})) {
      auto pod = own || saved || request.ended || if_running
                     ? FindPod({model::Kind::kPod, request.ns, request.pod})
                     : nullptr;
      if (pod) wants.push_back({std::move(request), std::move(pod), own || saved});
    }
  };
  for (const auto& part : options.parts.empty() ? std::vector{scope_} : options.parts) {
    auto explanation = Gather(part);
    AddFailures(explanation, *this, part);
    auto& items = explanation.items;
    for (auto& item : items) {
      const auto& report = item.report;
      const bool own = options.shows_first && part.target && (part.target->IsPod() || &item == items.data());
      // Most containers that run and are not ready are only starting.
      want(of_pod[{report.ns, report.kind, report.name}], own, report.stalled);
      want(item.unread, own, report.stalled);
    }
    for (const auto& item : items) {
      const auto& links = item.report.chain.links;
      for (size_t i = 1; i < links.size(); ++i)
        want(of_workload[{links[i]->ns, links[i]->kind, links[i]->name}], /*own=*/false, /*if_running=*/true);
    }
    // Until its log is read, a stalled Pod may lack the chain by which such a target holds it up.
    if (!part.target || part.target->IsPodOrWorkload()) continue;
    for (const auto& report : reports_) {
      if (report.stalled && report.finding.awaits_log)
        want(of_pod[{report.ns, report.kind, report.name}], /*own=*/false, /*if_running=*/true);
    }
  }
  return logs_.Answer(std::move(wants), *feed_, policy_.patterns.logs(), options, *engine_, at_);
}

void Inspector::Update(WallTime at) {
  at_ = at;
  reports_.clear();
  IndexObjects();
  reports_ = engine_->List(EngineFilter(), at_);
  IndexReports();
}

engine::Filter Inspector::EngineFilter() const {
  engine::Filter filter{scope_.ns};
  for (const auto& object : NamedObjects(snapshot(), scope_)) {
    if (IsCustom(KindOf(object))) filter.named = {KindOf(object), MetaOf(object).ns, MetaOf(object).name};
  }
  // Of other Pods, a Pod or a workload takes only those that its absence holds up.
  const auto& target = scope_.target;
  if (!target || !target->IsPodOrWorkload() || scope_.ns.empty()) return filter;
  absl::flat_hash_set<state::Key> pods;
  const auto add = [&](const SharedPod& pod) {
    pods.insert(state::UidKey("Pod", pod->meta.ns, pod->meta.uid));
  };
  ForEachPod(scope_, [&](const SharedPod& pod) {
    add(pod);
    if (const auto* owner = pod->meta.Controller();
        owner != nullptr && target->IsPod())  // For CompareSiblings.
      std::ranges::for_each(index_->PodsUnder(pod->meta.ns, owner->name), add);
  });
  if (target->IsPod() ? pods.empty() : owners().Find(scope_.ns, target->kind, target->name) == nullptr)
    return filter;
  filter.pods = std::move(pods);
  return filter;
}

void Inspector::IndexObjects() {
  const auto& objects = snapshot();
  index_ = std::make_unique<model::SnapshotIndex>(objects);
  workloads_by_uid_.clear();
  for (const auto& workload : objects.workloads) {
    if (!workload.meta.uid.empty()) workloads_by_uid_.emplace(workload.meta.uid, &workload);
  }
  pods_by_name_.emplace(objects.pods.size(), [this](size_t i, const auto& file) {
    FileByNames(file, snapshot().pods.Tag(i), owners());
  });
}

void Inspector::IndexReports() {
  reports_by_name_.emplace(reports_.size(), [this](size_t i, const auto& file) {
    const auto& report = reports_[i];
    if (const auto* root = report.chain.root(); root != nullptr && root->IsAbsent()) file("", root->name);
    if (report.kind == "Pod") return;
    file("", report.name);
    if (const auto* resource = ResourceOf(report)) FileByNames(file, resource->meta, owners());
    if (const auto* creator = CreatorOf(report)) FileByNames(file, creator->meta, owners());
  });
}

std::vector<size_t> Inspector::ReportsNear(const Scope& scope) const {
  if (const auto& target = scope.target; target && target->IsPodOrWorkload() && !scope.ns.empty() &&
                                         !ScopeFilter(owners(), scope).TakesUnowned()) {
    const auto* workload = owners().Find(scope.ns, target->kind, target->name);
    // What keeps it suspended goes by another name.
    if (workload == nullptr || !workload->paused) return reports_by_name_->Find("", target->name);
  }
  std::vector<size_t> all(reports_.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

void Inspector::ForEachPod(const Scope& scope, const std::function<void(const SharedPod&)>& visit) const {
  const auto& pods = snapshot().pods;
  const ScopeFilter filter(owners(), scope);
  const auto offer = [&](size_t place) {
    if (const auto pod = pods.Share(place); filter.Takes(*pod)) visit(pod);
  };
  if (!scope.target || filter.TakesUnowned()) {
    for (size_t i = 0; i < pods.size(); ++i) offer(i);
    return;
  }
  for (const size_t place : pods_by_name_->Find("", scope.target->name)) offer(place);
}

std::vector<SharedPod> Inspector::PodsOf(const model::ObjectRef& workload_or_pod) const {
  std::vector<SharedPod> pods;
  ForEachPod(Scope::Of(workload_or_pod), [&](const SharedPod& pod) { pods.push_back(pod); });
  return pods;
}

const model::Workload* Inspector::FindWorkload(const model::ObjectRef& object) const {
  if (object.uid.empty()) return owners().Find(object.ns, Name(object.kind), object.name);
  const auto found = workloads_by_uid_.find(object.uid);
  return found == workloads_by_uid_.end() ? nullptr : found->second;
}

SharedPod Inspector::FindPod(const model::ObjectRef& object) const {
  if (object.kind != model::Kind::kPod) return nullptr;
  for (auto& pod : PodsOf(object)) {
    if (object.uid.empty() || pod->meta.uid == object.uid) return pod;
  }
  return nullptr;
}

engine::ObjectLimits Inspector::LimitsOf(const model::Meta& meta) const {
  return {policy_, meta, index_->FindNamespace(meta.ns)};
}

const engine::Report* Inspector::ReportOn(const model::PodTag& pod) const {
  using Names = std::tuple<std::string_view, std::string_view, std::string_view>;
  const auto names = [](const engine::Report& report) { return Names(report.ns, report.kind, report.name); };
  const Names wanted(pod.ns, "Pod", pod.name);
  for (auto report = std::ranges::lower_bound(reports_, wanted, {}, names);
       report != reports_.end() && names(*report) == wanted; ++report) {
    if (pod.uid.empty() || pod.uid == report->uid) return &*report;
  }
  return nullptr;
}

const model::CustomResource* Inspector::ResourceOf(const engine::Report& report) const {
  return owners().FindResource(report.ns, {report.api_version, report.kind, report.name});
}

const model::Workload* Inspector::CreatorOf(const engine::Report& report) const {
  const auto creator = workloads_by_uid_.find(report.owner_uid.empty() ? report.uid : report.owner_uid);
  return creator == workloads_by_uid_.end() ? nullptr : creator->second;
}

bool Inspector::Takes(const ScopeFilter& filter, const engine::Report& about_workload) const {
  const auto& report = about_workload;
  if (const auto* resource = ResourceOf(report)) {
    // Who saves resources without any Pod asks about those.
    const bool wanted = filter.has_target() || custom::RowOf(resource->kind) != nullptr ||
                        (feed_->cluster() == nullptr && snapshot().pods.empty());
    if (resource->workload &&
        filter.Takes(report.kind, resource->meta, resource->workload->template_meta.labels))
      return wanted;
    return wanted && filter.Takes(report.kind, resource->meta, resource->meta.labels, report.api_version);
  }
  if (const auto* creator = CreatorOf(report)) return filter.Takes(*creator);
  return filter.Takes(report.kind, {.name = report.name, .ns = report.ns}, {});
}

// A Pod that podstall is told to ignore still gets its diagnosis when asked for, but is never stalled.
void Inspector::AddNamedPod(const SharedPod& pod, Explanation& explanation) const {
  const auto& meta = pod->meta;
  if (ReportOn({meta.ns, meta.name, meta.uid}) != nullptr) return;
  auto report = LimitsOf(meta).ignored()
                    ? engine_->Explain({model::Kind::kPod, meta.ns, meta.name, meta.uid}, at_)
                    : std::nullopt;
  if (!report) return explanation.items.push_back(Undiagnosed(pod, owners(), snapshot().server_minor));
  explanation.items.emplace_back(Item{*std::move(report)}).SetPod(pod, snapshot().server_minor);
  explanation.notes.push_back(fmt::format(
      "This Pod never counts as stalled: {} or the configuration says so.", engine::kIgnoreAnnotation));
}

Explanation Inspector::Gather(const Scope& scope) const {
  Explanation explanation{.at = at_};
  absl::flat_hash_map<state::Key, size_t> sizes;
  std::map<const engine::Report*, SharedPod> taken;
  const auto count = [&](const SharedPod& pod) {
    const auto& meta = pod->meta;
    ++explanation.phases[pod->IsReady() ? "Ready" : pod->status.phase];
    const auto workload = owners().TopOf(meta);
    ++sizes[state::KeyOf(meta.ns, workload.kind, workload.name)];
    if (const auto* report = ReportOn({meta.ns, meta.name, meta.uid})) taken[report] = pod;
  };
  if (scope.target || !scope.selector.empty()) {
    ForEachPod(scope, count);
  } else {
    // A Pod that is only counted stays packed, and the replica before it stands in.
    const auto& pods = snapshot().pods;
    SharedPod pod;
    for (size_t i = 0; i < pods.size(); ++i) {
      const auto tag = pods.Tag(i);
      if (!scope.ns.empty() && tag.ns != scope.ns) continue;
      if (!pods.IsLikePrevious(i) || ReportOn(tag) != nullptr) pod = pods.Share(i);
      count(pod);
    }
  }
  const ScopeFilter filter(owners(), scope);
  for (const size_t place : ReportsNear(scope)) {
    const auto& report = reports_[place];
    const bool held = scope.target && !taken.contains(&report) && HoldsUp(*scope.target, scope.ns, report);
    if (report.kind != "Pod") {
      if (held || Takes(filter, report) || KeepsSuspended(report, scope, owners())) taken[&report];
    } else if (const auto pod =
                   held ? FindPod({model::Kind::kPod, report.ns, report.name, report.uid}) : nullptr) {
      count(pod);
    }
  }

  explanation.items.reserve(taken.size());
  for (const auto& [report, pod] : taken) {
    auto& item = explanation.items.emplace_back(Item{*report});
    item.SetPod(pod, snapshot().server_minor);
    item.workload_pods = sizes[state::KeyOf(report->ns, report->workload.kind, report->workload.name)];
    if (pod) item.log_problem = logs_.ProblemOf(report->ns, report->name);
  }
  Sort(explanation.items);
  NoteOtherLimits(explanation);
  if (scope.target && scope.target->IsPod())
    ForEachPod(scope, [&](const SharedPod& pod) { AddNamedPod(pod, explanation); });
  AddWhyRootsFailed(explanation.items, *this);
  return explanation;
}

void Inspector::RequireFound(const Explanation& explanation, const Scope& scope) const {
  if (scope.target && explanation.phases.empty() && explanation.items.empty() &&
      NamedObjects(snapshot(), scope).empty()) {
    const auto kind =
        scope.target->resolved ? scope.target->resolved : model::ParseWorkloadKind(scope.target->kind);
    if (const auto why = kind ? feed_->WhyForbidden(*kind) : ""; !why.empty())
      throw Error(
          fmt::format("no Pod belongs to {}, and it cannot be read itself: {}", scope.target->Text(), why));
    RequireTarget(snapshot(), owners(), scope, "explain lists what is starting or stalled");
  }
}

Explanation Inspector::Find(const Scope& scope) const {
  auto explanation = Gather(scope);
  RequireFound(explanation, scope);
  AddTopOwners(explanation.items, owners());
  return explanation;
}

Explanation Inspector::Explain(const Scope& scope) const {
  auto explanation = Gather(scope);
  RequireFound(explanation, scope);
  if (auto* cluster = feed_->cluster()) AddMends(explanation.items, FindMends(reports_, *cluster));
  explanation.AddNotes(feed_->Notes(!explanation.items.empty()));
  AddFailures(explanation, *this, scope);
  AddNamedObject(explanation, *this, scope);
  AddTopOwners(explanation.items, owners());
  explanation.untraced = Untraced(snapshot(), owners(), scope);
  return explanation;
}

std::optional<LogTail> Inspector::LogOf(const Item& item, std::optional<size_t> lines) const {
  auto query = LogQueryFor(item);
  if (!query || !feed_->has_logs()) return std::nullopt;
  query->lines = std::max(query->lines, lines.value_or(0));
  query->timeout = log_time_limit_;
  const auto& reader = policy_.patterns.logs();
  const auto tail_of = [&](const kube::LogQuery& of) {
    const auto read = logs_.Find(of);
    return TailOf(item, of, read && read->has_text ? read->log : feed_->Log(*item.pod, of, {}), reader,
                  lines);
  };
  auto tail = tail_of(*query);
  if (tail.deciding) return tail;
  // The item of a proxy quotes the container behind it.
  for (const auto& status : item.pod->status.containers) {
    auto behind = LogQueryFor(*item.pod, status.name, /*previous=*/false);
    behind.timeout = log_time_limit_;
    if (status.name == query->container || !logs_.Find(behind)) continue;
    if (auto other = tail_of(behind); other.deciding) return other;
  }
  return tail;
}

void Inspector::AddDetails(Item& item, std::optional<size_t> lines) const {
  item.log = LogOf(item, lines);
  if (item.pod) item.timeline = TimelineSteps(*item.pod, snapshot().events, at_);
}

std::vector<std::string> Inspector::AddChanges(std::span<Item> items, revisions::Values values) const {
  // A scope that takes only some of a workload's Pods has not read the others.
  const auto& target = scope_.target;
  const bool has_pods = scope_.selector.empty() && !(target && OneOf(target->kind, {"Pod", "ReplicaSet"}));
  auto* cluster = feed_->cluster();
  return inspector::AddChanges(items, {cluster, has_pods || cluster == nullptr ? index_.get() : nullptr}, at_,
                               values);
}

}  // namespace podstall::inspector
