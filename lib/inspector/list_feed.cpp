#include "inspector/list_feed.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/near_miss.h"
#include "base/text.h"
#include "diagnosis/diagnose.h"
#include "inspector/questions.h"
#include "model/json.h"
#include "model/revision.h"
#include "model/workload_kinds.h"
#include "state/event_fact.h"

namespace podstall::inspector {
namespace {

using model::Kind;
using enum ListFeed::IfForbidden;

constexpr size_t kMostNodeClaims = 10;

// The selector for the Pods of all revisions of a Pod's workload, as far as its direct owner tells.
std::string SiblingSelector(model::Workload owner) {
  if (owner.kind == Kind::kJob && model::WorkloadAbove(owner) != nullptr) return "job-name";
  std::erase_if(owner.match_labels, [](const auto& label) { return model::IsRevisionLabel(label.first); });
  return PartsOf(owner).front().label_selector;
}

bool RefusesJob(const model::Event& event) {
  return event.reason == state::kRefusedReason && event.about.kind == "CronJob";
}

// Only its CronJob tells of a later run that has been deleted.
bool IsFailedRun(const model::Workload& job) {
  return model::IsTrue(job.conditions, "Failed") && model::WorkloadAbove(job) != nullptr;
}

// The NodeClaims that Karpenter has most lately promised to Pods without a node.
std::set<std::string> PromisedClaims(const model::Snapshot& snapshot) {
  std::set<std::string> pending, names;
  snapshot.pods.ForEachUnhealthy([&](const model::Pod& pod) {
    if (pod.spec.node.empty()) pending.insert(pod.meta.uid);
  });
  std::set<std::pair<WallTime, std::string>, std::greater<>> promises;
  for (const auto& event : snapshot.events) {
    const auto fact = pending.contains(event.about.uid) ? state::ToFact(event) : std::nullopt;
    if (fact && fact->kind == state::FactKind::kNominated && !fact->subject.empty())
      promises.emplace(fact->last, fact->subject);
  }
  for (const auto& [time, name] : promises) {
    if (names.size() < kMostNodeClaims) names.insert(name);
  }
  return names;
}

// Providers append to the number, as in "minor": "31+".
std::optional<int> MinorOf(const std::string& version) {
  model::JsonParser parser;
  const auto minor = Text(parser.Parse(version).value_or(model::Json()), "minor");
  return ParseNumber<int>(minor.substr(0, minor.find_first_not_of("0123456789")));
}

}  // namespace

void ListFeed::Add(std::optional<model::Object> object) {
  if (!object) {
    ++malformed_;
    return;
  }
  const auto* event = std::get_if<model::Event>(&*object);
  if (event != nullptr && !state::MayBearOnStall(*event) && event->reason != state::kSlowerReason) return;
  const auto& meta = MetaOf(*object);
  const auto kind = std::to_string(static_cast<int>(KindOf(*object)));  // Several may have one name.
  if (!known_.insert(state::NameKey(kind, meta.ns, meta.name)).second) return;
  if (const auto* pod = std::get_if<model::Pod>(&*object); pod != nullptr && !pod->details)
    return snapshot_.Add(*std::move(object));           // Nearly all such are packed.
  if (auto* node = std::get_if<model::Node>(&*object))  // Rules read one condition.
    std::erase_if(node->conditions, [](const model::Condition& it) { return it.type != model::kReady; });
  snapshot_.Add(*object);  // A decoded record has room to spare in each list, which a copy has not.
}

bool ListFeed::Read(const Query& query, IfForbidden if_forbidden) {
  const auto& selection = query.selection;
  int objects = 0;
  const auto add = [&](auto object) {
    ++objects;
    Add(std::move(object));
  };
  const auto failure = cluster_->Read(query, add, stop_);
  const int pages = 1 + (objects - 1) / kube::kPageSize;
  const bool whole = query.form == Query::Form::kList && selection.IsComplete();
  if (IsCustom(selection.kind)) {
    if (whole) tried_.emplace(selection.kind, selection.ns);
    if (!failure || !failure->not_found()) spare_requests_ -= pages;
  } else if (selection.kind != Kind::kOtherPolicy) {
    spare_requests_ += pages;
  }
  if (!failure) {
    if (whole) snapshot_.complete.emplace(selection.kind, selection.ns);
    return true;
  }
  // A kind's conversion webhook is down with its operator. The Pods' diagnosis still stands.
  if (IsOptional(selection.kind) && if_forbidden != kThrow && !stop_.stop_requested()) {
    if (failure->forbidden()) forbidden_.emplace(selection.kind, failure->message);
    if (!failure->forbidden() && !failure->not_found() && if_forbidden == kNote)
      unread_.insert(fmt::format("Could not see everything: {}.", failure->message));
    return false;
  }
  if (!failure->forbidden() || if_forbidden == kThrow) throw RequestError(failure->message);
  if (selection.ns == scope_.ns) forbidden_.emplace(selection.kind, failure->message);
  const auto name = selection.Resource().Name();
  if (if_forbidden == kNote && std::ranges::count(hidden_, name) == 0) hidden_.push_back(name);
  return false;
}

void ListFeed::ListPods() {
  const auto& [ns, selector, target] = scope_;
  if (IsNarrow() && target->IsPod()) return ListWithSiblings(target->name);
  const auto kind = IsNarrow() ? model::ParseWorkloadKind(target->kind) : std::nullopt;
  if (kind && Get({*kind, ns, target->name})) {
    if (snapshot_.workloads.empty()) return;
    for (const auto& part : PartsOf(snapshot_.workloads.front()))
      List(part, part.kind == Kind::kPod ? kThrow : kNote);
    return;
  }
  List({Kind::kPod, ns, selector}, kThrow);
  for (const auto& info : model::kKinds) {
    if (info.evidence == "owners") List({info.kind, ns});
  }
}

void ListFeed::ListWithSiblings(const std::string& pod_name) {
  const auto& ns = scope_.ns;
  Get({Kind::kPod, ns, pod_name}, kThrow);
  if (snapshot_.pods.empty()) return;
  const auto pod = snapshot_.pods.Share(0);
  const auto* owner = pod->meta.Controller();
  if (owner == nullptr || owner->kind == "Node") return;
  if (const auto kind = model::ParseWorkloadKind(owner->kind)) Get({*kind, ns, owner->name});

  // A failed Pod stops counting once a replacement gets further, and one that starts gets its usual time.
  const auto& owners = snapshot_.workloads;
  const bool starting = !pod->IsReady() && !pod->IsFinished() && !pod->meta.deleted;
  if (!starting && (pod->status.phase != "Failed" || owners.empty())) return;
  const auto selector = owners.empty() ? "" : SiblingSelector(owners.front());
  List({Kind::kPod, ns, selector}, kGoOn);
  if (selector == "job-name") List({Kind::kJob, ns}, kGoOn);
}

void ListFeed::ListDeployments() {
  for (const auto& row : model::WorkloadKinds()) {
    if (row.HasReplicaSets()) List({row.kind, scope_.ns}, kGoOn);
  }
}

std::optional<std::string> ListFeed::MissingNamespace() {
  if (!Get({Kind::kNamespace, "", scope_.ns}) || !snapshot_.namespaces.empty()) return std::nullopt;
  List({Kind::kNamespace}, kGoOn);
  std::vector<std::string> names;
  names.reserve(snapshot_.namespaces.size());
  for (const auto& ns : snapshot_.namespaces) names.push_back(ns.meta.name);
  const auto near = NearMiss(scope_.ns, names);
  return Printable(fmt::format(
      "namespace \"{}\" does not exist; {}", scope_.ns,
      near ? fmt::format("did you mean \"{}\"?", *near) : "`kubectl get namespaces` lists those that do"));
}

void ListFeed::RequireNamespace() {
  if (const auto missing = MissingNamespace()) throw Error(*missing);
}

void ListFeed::ListForDiagnosis() {
  const auto& [ns, selector, target] = scope_;
  ListPods();
  if (target && !target->IsPodOrWorkload()) {
    for (const auto& between : model::WorkloadKinds()) {
      if (between.child) List({between.kind, ns});
    }
    ListNamed();
  }
  if (ns.empty()) {
    List({Kind::kNamespace});
  } else {
    RequireNamespace();
  }
  if (ListSuggestions()) return;

  ListEvents();
  // A CronJob whose Jobs are refused may be all that a namespace has.
  const bool refused = std::ranges::any_of(snapshot_.events, RefusesJob);
  if (!IsNarrow() && (refused || std::ranges::any_of(snapshot_.workloads, IsFailedRun)))
    List({Kind::kCronJob, ns}, refused ? kNote : kGoOn);
  ListNodeClaims();
  ListNodes();
  snapshot_.server_minor =
      MinorOf(cluster_->Send({.path = "/version"}, stop_).body).value_or(snapshot_.server_minor);
}

void ListFeed::ListForStartups() {
  const auto& [ns, selector, target] = scope_;
  ListPods();
  ListSuggestions();
  if (!IsNarrow() || !model::ParseWorkloadKind(target->kind)) ListDeployments();  // For their replicas.
  if (!ns.empty() && snapshot_.pods.empty()) RequireNamespace();
  List({Kind::kEvent, ns});
}

// Returns whether the target was not there. The other Pods and workloads tell what may have been meant.
bool ListFeed::ListSuggestions() {
  if (!IsNarrow() || !scope_.target->IsPodOrWorkload() || !snapshot_.pods.empty() ||
      !snapshot_.workloads.empty())
    return false;
  const auto forbidden = forbidden_;  // A list that is refused here says nothing about the target.
  List({Kind::kPod, scope_.ns}, kGoOn);
  if (const auto kind = model::ParseWorkloadKind(scope_.target->kind); kind && !forbidden.contains(*kind))
    List({*kind, scope_.ns}, kGoOn);
  forbidden_ = forbidden;
  return true;
}

void ListFeed::ListEvents() {
  const auto& ns = scope_.ns;
  if (!IsNarrow() || !scope_.target->IsPod() || snapshot_.pods.size() != 1) {
    List({Kind::kEvent, ns});
    return;
  }
  const auto list = [&](const std::string& fields) { return List({Kind::kEvent, ns, "", fields}); };
  if (list(FieldIs("involvedObject.name", scope_.target->name) + ",involvedObject.kind=Pod") &&
      (snapshot_.pods.at(0).Claims().empty() || list("involvedObject.kind=PersistentVolumeClaim")))
    snapshot_.complete.emplace(Kind::kEvent, ns);
}

// What cannot be read is left out: few users have these rights, and the message names the NodeClaim anyway.
void ListFeed::ListNodeClaims() {
  const auto names = PromisedClaims(snapshot_);
  if (names.empty()) return;
  List({Kind::kEvent, std::string(model::kClusterEventsNamespace), "", "involvedObject.kind=NodeClaim"},
       kGoOn);
  for (const auto& name : names) {
    if (!Get({Kind::kNodeClaim, "", name}, kGoOn)) break;
  }
}

// The Nodes of the Pods that may get a diagnosis pass for all.
void ListFeed::ListNodes() {
  if (asked_for_all_nodes_) return;
  auto names = nodes_;
  bool all = false;
  snapshot_.pods.ForEachUnhealthy([&](const model::Pod& pod) {
    if (!pod.spec.node.empty() && (pod.meta.deleted || pod.status.phase != "Succeeded"))
      names.insert(pod.spec.node);
    all = all || diagnosis::DependsOnAllNodes(pod);
  });
  all = all || names.size() > kFewNodes;
  const bool allowed = all ? List({Kind::kNode}) : std::ranges::all_of(names, [&](const std::string& name) {
    return !nodes_.insert(name).second || List({Kind::kNode, "", "", FieldIs("metadata.name", name)});
  });
  if (allowed) snapshot_.complete.emplace(Kind::kNode, "");
  if (!allowed) snapshot_.complete.erase({Kind::kNode, ""});
  asked_for_all_nodes_ = all || !allowed;
}

bool ListFeed::Fetch(const watch::Selection& selection) {
  if (selection.kind == Kind::kSecret && !selection.IsComplete()) {  // Only to tell when it was edited.
    const size_t known = known_.size();
    return Read({selection, Query::Form::kMetadata}, kGoOn) && known_.size() > known;
  }
  if (selection.kind == Kind::kNode && !selection.IsComplete() && !asked_for_all_nodes_) {
    asked_for_all_nodes_ = ++nodes_of_siblings_ > kFewNodes;
    return List(asked_for_all_nodes_ ? watch::Selection{Kind::kNode} : selection, kGoOn);
  }
  const bool pods = selection.kind == Kind::kPod;
  const bool policies = selection.kind == Kind::kOtherPolicy;  // Some of their kinds may be readable.
  if (selection.kind == Kind::kNode || (pods && snapshot_.HasAll(Kind::kPod, selection.ns))) return false;
  // What is hidden elsewhere is told with the chain that it hides.
  const bool listed = List(selection, selection.ns == scope_.ns && !pods && !policies ? kNote : kGoOn);
  if (listed && pods) ListNodes();
  return listed || policies;
}

std::vector<std::string> ListFeed::Notes(bool /*has_items*/) const {
  std::vector notes(unread_.begin(), unread_.end());
  if (!hidden_.empty()) {
    const auto hidden = [&](std::string_view name) { return std::ranges::count(hidden_, name) > 0; };
    auto& note = notes.emplace_back(
        fmt::format("Could not see {}: you lack the right to read them.", Join(hidden_, ", ")));
    if (hidden("events")) note += " Without Events, some causes stay general and refused Pods may go unseen.";
    if (hidden("nodes")) note += " Without Nodes, a dead node cannot be told from a silent kubelet.";
  }
  if (malformed_ > 0) notes.push_back(fmt::format("{} objects could not be decoded.", malformed_));
  if (forbidden_.contains(Kind::kLimitRange)) notes.emplace_back("A recommendation may break a LimitRange.");
  return notes;
}

std::string ListFeed::WhyForbidden(Kind kind) const {
  const auto found = forbidden_.find(kind);
  return found == forbidden_.end() ? "" : found->second;
}

}  // namespace podstall::inspector
