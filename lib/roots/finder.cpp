#include "roots/finder.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "base/text.h"

namespace podstall::roots {
namespace {

using dependencies::Wait;
using diagnosis::Cause;

// These bound the work that one Stall can cause.
constexpr size_t kLongestChain = 64;  // In workloads.
constexpr size_t kMostReached = 1000;
constexpr size_t kMaxLinkName = 253;
constexpr size_t kMaxLinkMessage = 900;

bool IsSameWorkload(const Stall& a, const Stall& b) { return a.ns == b.ns && a.workload == b.workload; }

// It is at fault unless something further on is. One that is only starting is not.
bool IsBroken(const Stall& stall) { return stall.overdue || IsDefinite(stall.finding.cause); }

// A variable that only names something is no proof that the container needs it. It does not, if a Pod of its
// workload became Ready while that was broken, or while this Pod was already failing.
bool IsDisproved(RootInput& input, const Stall& from, const Edge& edge) {
  if (edge.called || !from.footprint.created) return false;
  WallTime since = *from.footprint.created;
  const auto* to = edge.to;
  const bool never_served =
      to != nullptr && (!to->finding.has_log || to->finding.holder == diagnosis::Holder::kInitContainer) &&
      to->finding.holder != diagnosis::Holder::kNode;
  if (never_served) since = std::min(since, to->footprint.created.value_or(since));
  return HasReadySibling(input, from, since, /*same_template=*/false);
}

// Keeps the steps that have proof, the strongest first.
void Weigh(RootInput& input, const Stall& from, Edges& edges) {
  std::erase_if(edges.list, [&](const Edge& edge) { return IsDisproved(input, from, edge); });
  std::ranges::stable_sort(edges.list, {},
                           [](const Edge& edge) { return std::pair(!edge.called, edge.weak); });
  const auto doubted = std::ranges::find_if(edges.list, [](const Edge& edge) {
    return !edge.doubt.empty() && !edge.links.empty() && (edge.to == nullptr || IsBroken(*edge.to));
  });
  if (doubted != edges.list.end()) edges.suspicion = doubted->links.back().message + " " + doubted->doubt;
  std::erase_if(edges.list, [](const Edge& edge) { return !edge.doubt.empty(); });
}

// It ends at what is merely absent or without Pods, as the default of an overridden variable may well be.
bool MayBeUnused(const Edge& edge) {
  using Nature = diagnosis::RootCause::Nature;
  const auto nature = edge.links.empty() ? std::nullopt : diagnosis::NatureOfRoot(edge.links.back().cause);
  return nature == Nature::kAbsent || nature == Nature::kIdle;
}

bool RejectsConfigMap(const diagnosis::Finding& finding) {
  return finding.subcause == diagnosis::SubcauseNamed("ConfigInvalid.ConfigMap");
}

Edges EdgesOf(RootInput& input, const Stall& from) {
  Edges edges;
  if (from.finding.waits != nullptr) {
    for (const auto& wait : *from.finding.waits) {
      if (wait.error == Wait::Error::kElsewhere) continue;
      const size_t first = edges.list.size();
      if (wait.kind == Wait::Kind::kHost) {
        FollowHost(input, from, wait, edges);
      } else if (wait.kind == Wait::Kind::kService) {
        FollowService(input, from, {wait.ns.empty() ? from.ns : wait.ns, wait.name, "", true}, wait, edges);
      } else {
        FollowWorkloadWait(input, from, wait, edges);
      }
      for (auto& edge : std::span(edges.list).subspan(first)) {
        if (wait.name_unsure && edge.doubt.empty() && MayBeUnused(edge)) edge.doubt = kMayBeOverridden;
      }
    }
    Weigh(input, from, edges);
  }
  if (from.finding.hidden_waits) edges.CannotSee(model::Kind::kConfigMap, from.ns);
  if (RejectsConfigMap(from.finding)) {
    const auto& name = from.finding.SubcausePhrase()->values.front().text;
    edges.list.push_back(Extended({}, "ConfigRejected", {"ConfigMap", from.ns, name},
                                  {{"container", from.finding.container}}));
  }
  FollowClaims(input, from, edges);
  FollowOccupants(input, from, edges);
  FollowRefusal(input, from, edges);
  FollowAgents(input, from, edges);
  FollowOperator(input, from, edges);
  FollowFinalizer(input, from, edges);
  FollowMakers(input, from, edges);
  FollowVolumes(input, from, edges);
  FollowAffinity(input, from, edges);
  return edges;
}

Link Printed(Link link) {
  for (auto* name : {&link.kind, &link.ns, &link.name}) *name = Printable(*name, kMaxLinkName);
  for (auto* text : {&link.message, &link.tenant_message}) *text = Printable(*text, kMaxLinkMessage);
  return link;
}

// The Stall's own, and then those of the Edge that leaves it, if one does.
Links LinksOf(const Stall& stall, const Edge* edge) {
  std::vector<Link> links;
  links.reserve(1 + (edge != nullptr ? edge->links.size() : 0));
  links.push_back(Printed(LinkOf({stall.workload.kind, stall.ns, stall.workload.name}, stall.finding)));
  if (edge != nullptr) std::ranges::transform(edge->links, std::back_inserter(links), Printed);
  return SharedLinks(std::move(links));
}

struct Step {
  const Stall* stall;
  const Edge* edge;  // Null if the Stall is the root.
  const Links* links;
};
using Path = std::vector<Step>;

void AddPath(Path::const_iterator begin, Path::const_iterator end, Chain& chain) {
  chain.links.reserve(2 * static_cast<size_t>(end - begin));  // Most steps lead through one Service.
  for (const auto& step : std::span(begin, end))
    chain.links.insert(chain.links.end(), step.links->begin(), step.links->end());
}

// The last step of `path` leads back to `entry`. Every member of the cycle names the same one of them.
Chain CycleChain(const Path& path, Path::const_iterator entry) {
  const auto least = std::min_element(entry, path.end(), [](const auto& a, const auto& b) {
    return std::tie(a.stall->ns, a.stall->workload.name, a.stall->workload.kind) <
           std::tie(b.stall->ns, b.stall->workload.name, b.stall->workload.kind);
  });
  const Stall& root = *least->stall;
  Chain chain{.root_is_stalled = root.reported};
  AddPath(path.begin(), least == path.begin() ? path.end() : least, chain);

  std::vector<std::string> others;
  bool foreign = false;
  for (auto member = entry; member != path.end(); ++member) {
    const Stall& other = *member->stall;
    foreign = foreign || other.ns != root.ns;
    if (!IsSameWorkload(other, root))
      others.push_back(fmt::format("{} {}{}", other.workload.kind, other.ns == root.ns ? "" : other.ns + "/",
                                   other.workload.name));
  }
  std::ranges::sort(others);
  const auto& through = least->edge->links;
  const diagnosis::Target object{root.workload.kind, root.ns, root.workload.name};
  const diagnosis::Placeholders values{
      {"others", Join(others, " and ")},
      {"what", through.empty() ? "its own Pods"
                               : fmt::format("{} {}, which only its own Pods can serve", through.front().kind,
                                             through.front().name)},
      {"container", root.finding.container},
      {"pod", root.footprint.pod}};
  auto end = others.empty() ? Extended({}, "WaitsForItself", object, values)
                            : Extended({}, "WaitForEachOther", object, values);
  if (foreign)
    end.links.back().tenant_message =
        TitleOf(root.workload) + " waits for something that waits for it in turn.";
  chain.links.emplace_back(std::make_shared<const Link>(Printed(std::move(end.links.back()))));
  chain.fix = std::move(end.fix);
  chain.next = std::move(end.next);
  return chain;
}

Chain ChainOf(const Path& path) {
  const auto& [last, edge, links] = path.back();
  if (edge == nullptr && IsSameWorkload(*last, *path.front().stall)) return {};  // Its fault is its own.
  Chain chain;
  AddPath(path.begin(), path.end(), chain);
  if (edge != nullptr) {
    chain.fix = edge->fix;
    chain.next = edge->next;
    return chain;
  }
  const auto& pod = last->footprint.pod;
  auto advice =
      diagnosis::Advise(last->finding, {pod.empty() ? last->workload.kind : "Pod", last->ns,
                                        pod.empty() ? last->workload.name : pod, last->footprint.node});
  chain.root_is_stalled = last->reported;
  chain.fix = std::move(advice.fix);
  chain.next = std::move(advice.next);
  return chain;
}

// The operator's resource in which the fix of a path's root has to be made, or "".
std::string OwnerToEdit(const state::ClusterView& view, const Path& path) {
  const auto& [last, edge, links] = path.back();
  if (edge == nullptr)
    return IsMendedInTemplate(last->finding) ? TopOwnerOf(view, last->ns, last->workload) : "";
  const auto& root = edge->links.back();
  if (OneOf(root.cause, {"ScaledToZero", "TooFewReplicas"}))
    return TopOwnerOf(view, root.ns, {root.kind, root.name});
  const bool in_template = OneOf(root.cause, {"HeldByOtherPod", "TiedToNode", "NotMounted"});
  return in_template ? TopOwnerOf(view, last->ns, last->workload) : "";
}

// Replicas that wait for each other are one workload.
void DropLoops(Links& links) {
  if (links.size() <= 2) return;
  const auto key = [&](size_t i) { return state::KeyOf(links[i]->kind, links[i]->ns, links[i]->name); };
  absl::flat_hash_map<state::Key, size_t> last(links.size());  // Before the root.
  for (size_t i = 0; i + 1 < links.size(); ++i) last[key(i)] = i;
  if (last.size() + 1 == links.size()) return;
  Links kept;
  for (size_t i = 0; i + 1 < links.size(); i = last.at(key(i)) + 1) kept.push_back(links[i]);
  kept.push_back(links.back());
  links = std::move(kept);
}

Chain Finished(Chain chain) {
  DropLoops(chain.links);
  chain.fix = Printable(chain.fix, kMaxLinkMessage);
  return chain;
}

}  // namespace

Chain Finder::Find(const Stall& start) {
  Chain chain = MayHaveRoot(start.finding) ? Follow(start) : Chain{};
  if (chain.root() != nullptr) return chain;
  if (IsMendedInTemplate(start.finding)) chain.owner = TopOwnerOf(input_.view(), start.ns, start.workload);
  if (!chain.owner.empty() && chain.owner != TitleOf(start.workload))
    chain.remark = diagnosis::DescribeRoot("OwnedBy", {}, {{"owner", chain.owner}}).sentence;
  if (!MayHaveRoot(start.finding)) return chain;
  const auto& edges = From(start);
  if (!edges.suspicion.empty())
    chain.suspicion = Printable("Suspected, but not proven: " + edges.suspicion, kMaxLinkMessage);
  if (const auto& remark = edges.remark; !remark.links.empty()) {
    chain.remark = Printable(remark.links.back().message, kMaxLinkMessage);
    chain.fix = Printable(remark.fix, kMaxLinkMessage);
    chain.next = remark.next;
  }
  return chain;
}

Chain Finder::Follow(const Stall& start) {
  Path path;
  for (const Stall* stall = &start; path.size() < kLongestChain; stall = path.back().edge->to) {
    const auto seen = std::ranges::find(path, stall, &Step::stall);
    if (seen != path.end()) return Finished(CycleChain(path, seen));
    const Edge* edge = Choose(*stall);
    if (const auto& unseen = From(*stall).unseen; edge == nullptr && !unseen.empty()) {
      // Another namespace's sentence may name a third.
      return {.unseen = stall->ns == start.ns
                            ? unseen
                            : "No root is named, because podstall cannot see all that is on the way to it."};
    }
    if (edge == nullptr && !IsBroken(*stall)) return {};
    auto& links = links_[stall];
    if (links.empty()) links = LinksOf(*stall, edge);
    path.push_back({stall, edge, &links});
    if (edge != nullptr && edge->to != nullptr) continue;
    auto chain = Finished(ChainOf(path));
    if (chain.root() != nullptr) chain.owner = OwnerToEdit(input_.view(), path);
    if (!chain.owner.empty())
      std::erase_if(chain.next, [](const std::string& it) { return it.starts_with("kubectl scale "); });
    return chain;
  }
  return {};
}

const Edges& Finder::From(const Stall& stall) {
  const auto known = edges_.find(&stall);
  return known != edges_.end() ? known->second : edges_.emplace(&stall, EdgesOf(input_, stall)).first->second;
}

// Whether `test` holds for `start` or a Stall that it leads to. With too many to try, it is taken to.
bool Finder::Reaches(const Stall& start, const std::function<bool(const Stall&)>& test) {
  absl::flat_hash_set<const Stall*> seen{&start};
  for (std::vector<const Stall*> open{&start}; !open.empty();) {
    const Stall& stall = *open.back();
    open.pop_back();
    if (test(stall) || seen.size() > kMostReached) return true;
    for (const auto& edge : From(stall).list) {
      if (edge.to != nullptr && seen.insert(edge.to).second) open.push_back(edge.to);
    }
  }
  return false;
}

// The first Edge that leads to something broken, or null.
const Edge* Finder::Choose(const Stall& from) {
  if (const auto known = chosen_.find(&from); known != chosen_.end()) return known->second;
  const auto is_broken = [&](const Stall& stall) {
    return IsBroken(stall) ||
           std::ranges::any_of(From(stall).list, [](const Edge& edge) { return edge.to == nullptr; });
  };
  const auto& edges = From(from).list;
  const auto edge = std::ranges::find_if(edges, [&](const Edge& it) {
    if (it.to == nullptr) return true;
    // Programs often know each other's addresses, and only a call shows that one waits for the other.
    if (!it.called && Reaches(*it.to, [&](const Stall& stall) { return IsSameWorkload(stall, from); }))
      return false;
    return Reaches(*it.to, is_broken);
  });
  return chosen_[&from] = edge == edges.end() ? nullptr : &*edge;
}

bool MayHaveRoot(const diagnosis::Finding& finding) {
  constexpr std::array kFollowed{Cause::kUnboundClaim,        Cause::kVolumeMultiAttach,
                                 Cause::kHostPortConflict,    Cause::kInsufficientResources,
                                 Cause::kPlacementRulesUnmet, Cause::kQuotaExceeded,
                                 Cause::kWebhookFailed,       Cause::kResourceFailing,
                                 Cause::kNotReconciled,       Cause::kNotAdmitted,
                                 Cause::kMissingSecret,       Cause::kMissingConfigMap,
                                 Cause::kMissingKey,          Cause::kVolumeAttachFailed,
                                 Cause::kVolumeMountFailed,   Cause::kInProgress};
  return finding.waits != nullptr || finding.hidden_waits || RejectsConfigMap(finding) ||
         std::ranges::count(kFollowed, finding.cause) > 0 || MayBeHeldByAgent(finding) ||
         WaitsForOperator(finding);
}

}  // namespace podstall::roots
