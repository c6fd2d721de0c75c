// From a custom resource to what keeps it from doing its work, and from a finalizer to its operator.
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include "base/text.h"
#include "diagnosis/owners.h"
#include "roots/edges.h"

namespace podstall::roots {
namespace {

using custom::State;
using model::CustomResource;

constexpr size_t kMostResources = 64;  // That one walk visits.
// An operator that runs has answered by then.
constexpr Duration kOperatorPatience = 1min;

// An operator without a row, as its finalizer or API group suggests: "acme-operator" for db.acme.io/backup.
custom::Row RowOfDomain(const std::string& domain) {
  std::vector<std::string> words = absl::StrSplit(domain.substr(0, domain.find('/')), '.');
  words.pop_back();
  custom::Row row;
  for (const auto& word : words) {
    for (const char* end : {"operator", "controller", "controller-manager", "operator-controller-manager"}) {
      for (const char* start : {"", "*-"})
        row.deployments.push_back(fmt::format("{}{}-{}", start, word, end));
    }
  }
  return row;
}

custom::Row OperatorOf(model::Kind kind) {
  const auto* row = custom::RowOf(kind);
  return row != nullptr ? *row : RowOfDomain(std::string(Info(kind).group));
}

// With `only_if_down`, one Pod of it that is Ready clears it.
void LeadToOperator(RootInput& input, const Stall& from, const custom::Row& row, const Edge& way,
                    Edges& edges, bool only_if_down = false) {
  if (row.deployments.empty()) return;
  // Anyone can give a Deployment that name, so none is blamed while one of them runs.
  Edges found;
  for (const auto& item : input.OperatorsOf(row).items) {
    const std::string ns(item.ns);
    const model::WorkloadName name{"Deployment", std::string(item.name)};
    const auto stalls = input.StallsOf(ns, name);
    if (item.value->wanted > 0 && stalls.empty()) return;
    if (only_if_down && item.value->wanted > 0 &&
        HasReadySibling(input, *stalls.front(), WallTime{}, /*same_template=*/false))
      return;
    item.value->wanted > 0 ? LeadTo(stalls, from, way, found) : AddScaledToZero(ns, name, way, found);
  }
  std::ranges::stable_sort(found.list, {}, [](const Edge& edge) { return edge.to == nullptr; });
  std::ranges::move(found.list, std::back_inserter(edges.list));
}

bool SaysIsMissing(const std::string& words, const model::ObjectRef& object) {
  return RE2::PartialMatch(
      words, fmt::format(R"((?i)\b{}[\w.-]* "?{}"? (?:not found|does ?n.t exist))",
                         RE2::QuoteMeta(std::string(Name(object.kind))), RE2::QuoteMeta(object.name)));
}

std::vector<std::string> ControllerUidOf(const CustomResource& resource) {
  const auto* owner = resource.meta.Controller();
  return owner != nullptr ? std::vector{owner->uid} : std::vector<std::string>();
}

// Adds the steps that lead on from a resource, the furthest first.
class ResourceWalk {
 public:
  ResourceWalk(RootInput& input, const Stall& from, Edges& edges)
      : input_(input), from_(from), edges_(edges) {}

  void Enter(const CustomResource& resource, const Edge& way) {
    const auto verdict = custom::Judge(resource, input_.view());
    if (verdict.state < State::kProgressing && verdict.state != State::kNoOpinion) return;
    if (seen_.contains(&resource) || seen_.size() > kMostResources) return;
    if (const auto* own = input_.StallOf(resource); own != nullptr && own->overdue && own != &from_) {
      edges_.list.emplace_back(way).to = own;
      return;
    }
    if (verdict.state == State::kNoOpinion) {
      // One that need not get a status still makes nothing without its operator.
      if (const auto* row = custom::RowOf(resource.kind); row && !row->makes.empty() && !resource.has_status)
        LeadToOperator(input_, from_, *row, way, edges_);
      return;
    }
    const auto edge = Onto(way, resource, verdict);
    Leave(resource, verdict, edge);
    LeadToPods(resource, edge);
    if (verdict.state > State::kUnanswered ||
        (verdict.state == State::kUnanswered &&
         input_.HasCome(verdict.since.value_or(WallTime{}) + kOperatorPatience)))
      edges_.list.push_back(edge);
  }

  void Leave(const CustomResource& resource, const custom::Verdict& verdict, const Edge& way) {
    seen_.insert(&resource);
    if (verdict.state == State::kUnanswered)
      LeadToOperator(input_, from_, OperatorOf(resource.kind), way, edges_);
    const auto steps = StepsOf(resource, verdict);
    auto words = verdict.Quote().For(Audience::kRules);
    for (const auto* step : steps)
      words += " " + custom::Judge(*step, input_.view()).Quote().For(Audience::kRules);
    for (const auto& need : custom::Needs(resource)) FollowNeed(need, words, way);
    for (const auto* step : steps) Enter(*step, way);
    if (const auto* blamed = BlamedBy(resource, verdict)) Enter(*blamed, way);
    if (verdict.state == State::kProgressing)
      LeadToOperator(input_, from_, OperatorOf(resource.kind), way, edges_, /*only_if_down=*/true);
  }

  void LeadToPods(const CustomResource& resource, const Edge& way) {
    const auto* row = custom::RowOf(resource.kind);
    if (row == nullptr || row->pod_label.empty()) return;
    auto stalls = input_.StallsWith(resource.meta.ns, {{row->pod_label, resource.meta.name}});
    // One that lacks a Secret too is another victim.
    std::erase_if(stalls, [&](const Stall* it) {
      return it->workload == from_.workload || it->finding.cause == diagnosis::Cause::kMissingSecret;
    });
    LeadTo(stalls, from_, way, edges_);
  }

 private:
  static Edge Onto(Edge way, const CustomResource& resource, const custom::Verdict& verdict) {
    const auto finding = diagnosis::ResourceCause(resource, verdict, /*overdue=*/false);
    const diagnosis::Target object{KindText(resource.kind), resource.meta.ns, resource.meta.name};
    auto advice = diagnosis::Advise(finding, object);
    way.links.push_back(LinkOf(object, finding));
    way.fix = std::move(advice.fix);
    way.next = std::move(advice.next);
    return way;
  }

  [[nodiscard]] Edge OntoMissing(const Edge& way, const model::ObjectRef& need) const {
    const auto& view = input_.view();
    const auto& info = Info(need.kind);
    // Many a kind has a twin without a namespace, as Issuer has ClusterIssuer.
    const auto twin = model::FindCustomKind(info.group, fmt::format("Cluster{}", info.name));
    const bool mixed_up = twin && view.Get<CustomResource>("", need.name, *twin);
    return Extended(way, "ResourceMissing", {KindText(need.kind), need.ns, need.name},
                    {{"twin", mixed_up ? std::string(Name(*twin)) : ""},
                     {"near", diagnosis::CloseName<CustomResource>(view, need.ns, need.name, need.kind)},
                     {"kinds", fmt::format("{}.{}", info.plural, info.group)}});
  }

  // `words` are those of the resource that has the need.
  void FollowNeed(const model::ObjectRef& need, const std::string& words, const Edge& way) {
    if (!IsCustom(need.kind)) return;
    const auto& view = input_.view();
    if (const auto found = view.Get<CustomResource>(need.ns, need.name, need.kind)) {
      // An operator may go by the spec alone of one that has no status.
      if (found->has_status || diagnosis::Mentions(words, need.name)) Enter(*found.value, way);
    } else if (const auto sync = view.Sync(need.kind, need.ns);
               found.absent() || (sync != state::SyncStatus::kBehind &&
                                  sync != state::SyncStatus::kForbidden && SaysIsMissing(words, need))) {
      edges_.list.push_back(OntoMissing(way, need));
    }
  }

  // The failing child or sibling that a failure names, or else the newest child whose words it repeats.
  const CustomResource* BlamedBy(const CustomResource& resource, const custom::Verdict& verdict) {
    const auto& meta = resource.meta;
    const auto& words = verdict.message.For(Audience::kRules);
    if (verdict.state != State::kFailing || meta.ns.empty() || words.empty()) return nullptr;
    const CustomResource* blamed = nullptr;
    const auto* parent = meta.Controller();
    const auto& parent_uid = parent != nullptr ? parent->uid : meta.uid;
    for (const auto* other : input_.ResourcesUnderEither(meta.ns, ControllerUidOf, meta.uid, parent_uid)) {
      const bool is_child = other->meta.Controller()->uid == meta.uid;
      if (other == &resource || (!is_child && !Contains(words, other->meta.name))) continue;
      const bool named = Contains(words, fmt::format("{} \"{}\"", Name(other->kind), other->meta.name));
      const auto its = is_child || named ? custom::Judge(*other, input_.view()) : custom::Verdict{};
      if (its.state != State::kFailing) continue;
      if (named) return other;
      if (!its.message.empty() && Contains(words, its.message.For(Audience::kRules)) &&
          (blamed == nullptr || other->meta.created > blamed->meta.created))
        blamed = other;
    }
    return blamed;
  }

  // The resources that one in progress has made for this attempt, as a Certificate makes a request.
  std::vector<const CustomResource*> StepsOf(const CustomResource& resource, const custom::Verdict& verdict) {
    std::vector<const CustomResource*> steps;
    const auto& meta = resource.meta;
    // Without a date, nothing tells them from what it made long ago, unless it is such a step itself.
    if (verdict.state != State::kProgressing || meta.ns.empty() || (!verdict.dated && meta.owners.empty()))
      return steps;
    const auto& children = input_.ResourcesUnder(meta.ns, ControllerUidOf, meta.uid);
    input_.view().CountListed(children.size());
    for (const auto* child : children) {
      if (child->meta.created >= verdict.since) steps.push_back(child);
    }
    return steps;
  }

  RootInput& input_;
  const Stall& from_;
  Edges& edges_;
  std::set<const CustomResource*> seen_;
};

// It may have been installed under any name, so anything that is named after it is taken for it.
bool IsUninstalled(RootInput& input, const custom::Row& row) {
  if (row.deployments.empty() || !input.OperatorsOf(row).complete || !input.OperatorsOf(row).items.empty())
    return false;
  const auto word = row.operator_name.substr(0, row.operator_name.find('-'));
  const auto& named = input.Index<KnownWorkload>(word, [&](auto& index) {
    for (const auto& workload : input.WorkloadsIn("")) {
      if (Contains(workload.name.name, word)) index.Add(0, workload);
    }
  });
  return named.Under(0).empty();
}

}  // namespace

std::string KindText(model::Kind kind) {
  const auto& info = Info(kind);
  return model::ParseKind(info.name) ? fmt::format("{}.{}", info.name, info.group) : std::string(info.name);
}

void FollowResource(RootInput& input, const Stall& from, const CustomResource& resource, const Edge& way,
                    Edges& edges) {
  ResourceWalk(input, from, edges).Enter(resource, way);
}

void FollowOperator(RootInput& input, const Stall& from, Edges& edges) {
  if (!from.resource) return;
  const auto& [kind, ns, name, uid] = *from.resource;
  // All else that one in progress waits for may still come.
  if (from.finding.cause == diagnosis::Cause::kInProgress)
    return LeadToOperator(input, from, OperatorOf(kind), {}, edges, /*only_if_down=*/true);
  const auto resource = input.view().Get<CustomResource>(ns, name, kind);
  if (!resource) return;
  auto verdict = custom::Judge(*resource.value, input.view());
  if (from.finding.cause == diagnosis::Cause::kNotReconciled) verdict.state = State::kUnanswered;
  ResourceWalk walk(input, from, edges);
  walk.Leave(*resource.value, verdict, {});
  if (verdict.state == State::kFailing) walk.LeadToPods(*resource.value, {});
}

bool IsOperatorStopped(const state::ClusterView& view, model::Kind kind) {
  const auto is_stopped = [kind](state::Listing<state::WorkloadState> found) {
    const auto row = OperatorOf(kind);
    std::erase_if(found.items, [&](const auto& item) { return !row.IsOperator(item.ns, item.name); });
    return found.complete && !found.items.empty() &&
           std::ranges::all_of(found.items, [](const auto& item) { return item.value->wanted == 0; });
  };
  return *view.Index<model::Workload>("", is_stopped, model::Kind::kDeployment,
                                      static_cast<state::Key>(kind));
}

bool WaitsForOperator(const diagnosis::Finding& finding) {
  return finding.cause == diagnosis::Cause::kFinalizerPending &&
         finding.subcause == diagnosis::SubcauseNamed("FinalizerOwner");
}

void FollowFinalizer(RootInput& input, const Stall& from, Edges& edges) {
  if (!WaitsForOperator(from.finding)) return;
  const auto& finalizer = from.finding.subject;
  const auto* row = custom::RowOfFinalizer(finalizer);
  LeadToOperator(input, from, row != nullptr ? *row : RowOfDomain(finalizer), {}, edges);
  if (row == nullptr || !IsUninstalled(input, *row)) return;
  auto name = row->deployments.front().substr(row->deployments.front().find('/') + 1);
  std::erase(name, '*');
  edges.list.push_back(Extended({}, "OperatorMissing", {"Deployment", "", name},
                                {{"operator", row->operator_name}, {"finalizer", finalizer}}));
}

}  // namespace podstall::roots
