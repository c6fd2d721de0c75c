#include "roots/input.h"

#include "custom/resource.h"
#include "model/workload_kinds.h"

namespace podstall::roots {
namespace {

using model::Kind;

// It does not depend on the order in which Pods were seen, so that every replica and command picks the same.
bool IsLikelierAtFault(const Stall* a, const Stall* b) {
  const auto rank = [](const Stall& it) {
    return std::tuple(it.finished, it.footprint.owner.kind == "Job", !it.overdue, it.finding.tentative,
                      std::string_view{it.ns}, std::string_view{it.workload.name},
                      std::string_view{it.footprint.pod});
  };
  return rank(*a) < rank(*b);
}

std::span<const Occupant> EqualTo(const std::vector<Occupant>& sorted, const auto& key, auto key_of) {
  return {std::ranges::lower_bound(sorted, key, {}, key_of),
          std::ranges::upper_bound(sorted, key, {}, key_of)};
}

}  // namespace

bool HasAll(const model::StringMap& labels, const model::StringMap& wanted) {
  return std::ranges::all_of(wanted,
                             [&](const auto& label) { return std::ranges::count(labels, label) > 0; });
}

RootInput::RootInput(const state::ClusterView& view, std::vector<const Stall*> stalls,
                     std::function<std::vector<Occupant>()> occupants, bool all_pods, WallTime now,
                     std::function<std::vector<Witness>()> witnesses)
    : view_(view),
      list_occupants_(std::move(occupants)),
      list_witnesses_(std::move(witnesses)),
      all_pods_(all_pods),
      now_(now) {
  for (const auto* stall : stalls) {
    if (stall->stage == diagnosis::Stage::kTerminating) continue;
    stalls_[stall->ns].push_back(stall);
    if (const auto& it = stall->resource) of_resources_[{it->kind, it->ns, it->name}] = stall;
    if (model::TraitsOf(stall->footprint.owner.kind).per_node) agents_.push_back(stall);
  }
  std::ranges::sort(agents_, IsLikelierAtFault);
}

std::span<const std::string_view> RootInput::NamespacesOfService(std::string_view service) {
  if (!services_) {
    services_.emplace();
    for (const auto& item : view_.List<model::Service>("").items) (*services_)[item.name].push_back(item.ns);
  }
  const auto found = services_->find(service);
  return found == services_->end() ? std::span<const std::string_view>{} : found->second;
}

bool RootInput::KnowsPods(const std::string& ns) { return view_.Require(Kind::kPod, ns) && all_pods_; }

std::span<const Stall* const> RootInput::StallsIn(const std::string& ns) {
  const auto stalls = stalls_.find(ns);
  if (visited_.insert(ns).second) {
    for (const Kind kind : {Kind::kPod, Kind::kEvent, Kind::kReplicaSet, Kind::kJob}) view_.Require(kind, ns);
    if (stalls != stalls_.end()) std::ranges::sort(stalls->second, IsLikelierAtFault);
  }
  if (stalls == stalls_.end()) return {};
  scanned_ += stalls->second.size();
  return stalls->second;
}

ByLabel<Stall>& RootInput::StallsByLabel(const std::string& ns) {
  const auto [index, is_new] = stalls_by_label_.try_emplace(ns);
  if (is_new) {
    for (const auto* stall : StallsIn(ns)) index->second.Add(*stall, stall->footprint.labels);
  }
  return index->second;
}

std::vector<const Stall*> RootInput::StallsWith(const std::string& ns, const model::StringMap& labels) {
  return StallsByLabel(ns).With(labels, searched_);
}

std::vector<const Stall*> RootInput::StallsMatching(const std::string& ns, const model::Selector& selector,
                                                    size_t most) {
  return StallsByLabel(ns).Matching(selector, scanned_, most);
}

std::vector<const Stall*> RootInput::StallsOf(const std::string& ns, const model::WorkloadName& workload) {
  const auto [index, is_new] = stalls_by_workload_.try_emplace(ns);
  if (is_new) {
    for (const auto* stall : StallsIn(ns)) {
      const auto& owner = stall->footprint.owner;
      index->second[{stall->workload.kind, stall->workload.name}].push_back(stall);
      if (owner != stall->workload) index->second[{owner.kind, owner.name}].push_back(stall);
    }
  }
  const auto found = index->second.find({workload.kind, workload.name});
  if (found == index->second.end()) return {};
  scanned_ += found->second.size();
  return found->second;
}

const std::vector<Occupant>& RootInput::SortedOccupants() {
  if (!occupants_) {
    occupants_ = list_occupants_();
    std::ranges::sort(*occupants_, {}, [](const Occupant& it) {
      return std::tie(*it.ns, it.workload.name, it.example->owner.name);
    });
  }
  return *occupants_;
}

const std::vector<Occupant>& RootInput::Occupants() {
  scanned_ += SortedOccupants().size();
  return SortedOccupants();
}

std::span<const Occupant> RootInput::OccupantsIn(const std::string& ns) {
  const auto found =
      EqualTo(SortedOccupants(), std::tie(ns), [](const Occupant& it) { return std::tie(*it.ns); });
  scanned_ += found.size();
  return found;
}

std::span<const Occupant> RootInput::OccupantsOf(const std::string& ns, const std::string& workload) {
  const auto found = EqualTo(SortedOccupants(), std::tie(ns, workload),
                             [](const Occupant& it) { return std::tie(*it.ns, it.workload.name); });
  scanned_ += found.size();
  return found;
}

ByLabel<Occupant>& RootInput::OccupantsByLabel(const std::string& ns) {
  const auto [index, is_new] = occupants_by_label_.try_emplace(ns);
  if (is_new) {
    for (const auto& occupant : OccupantsIn(ns)) index->second.Add(occupant, occupant.example->labels);
  }
  return index->second;
}

std::vector<const Occupant*> RootInput::OccupantsWith(const std::string& ns, const model::StringMap& labels) {
  return OccupantsByLabel(ns).With(labels, scanned_);
}

std::vector<const Occupant*> RootInput::OccupantsMatching(const std::string& ns,
                                                          const model::Selector& selector) {
  return OccupantsByLabel(ns).Matching(selector, scanned_);
}

std::vector<const Occupant*> RootInput::OccupantsNear(const std::string& ns, const model::StringMap& labels) {
  return OccupantsByLabel(ns).Near(labels, searched_);
}

const RootInput::Witnesses& RootInput::WitnessesIn(const std::string& ns) {
  static const Witnesses kNone;
  view_.Require(Kind::kPod, ns);
  if (!witnesses_) {
    witnesses_.emplace();
    for (const auto& witness : list_witnesses_()) {
      auto& in_namespace = (*witnesses_)[*witness.ns];
      in_namespace.by_workload[{witness.workload.kind, witness.workload.name}].push_back(witness);
      if (witness.progress->passage) in_namespace.with_passage.push_back(witness);
    }
  }
  const auto found = witnesses_->find(ns);
  return found == witnesses_->end() ? kNone : found->second;
}

std::span<const Witness> RootInput::PassagesIn(const std::string& ns) {
  const auto& found = WitnessesIn(ns).with_passage;
  scanned_ += found.size();
  return found;
}

std::span<const Witness> RootInput::WitnessesOf(const std::string& ns, const model::WorkloadName& workload) {
  const auto& by_workload = WitnessesIn(ns).by_workload;
  const auto found = by_workload.find({workload.kind, workload.name});
  if (found == by_workload.end()) return {};
  scanned_ += found->second.size();
  return found->second;
}

RootInput::Workloads& RootInput::WorkloadsOf(const std::string& ns) {
  const auto [entry, is_new] = workloads_.try_emplace(ns);
  auto& workloads = entry->second;
  if (!is_new) return workloads;
  for (const Kind kind : model::ServingKinds()) {
    for (const auto& item : view_.List<model::Workload>(ns, kind).items) {
      const auto& above = item.value->above;
      workloads.all.push_back(
          {above ? *above : model::WorkloadName{std::string(Name(kind)), std::string(item.name)},
           item.value});
    }
  }
  for (const auto& workload : workloads.all) {
    workloads.by_label.Add(workload, workload.state->labels);
    if (workload.state->wanted > 0) workloads.busy.emplace(workload.name.kind, workload.name.name);
  }
  return workloads;
}

const std::vector<KnownWorkload>& RootInput::WorkloadsIn(const std::string& ns) {
  if (const auto known = workloads_.find(ns); known != workloads_.end())
    searched_ += known->second.all.size();
  return WorkloadsOf(ns).all;
}

std::vector<const KnownWorkload*> RootInput::WorkloadsWith(const std::string& ns,
                                                           const model::StringMap& labels) {
  return WorkloadsOf(ns).by_label.With(labels, searched_);
}

std::vector<const KnownWorkload*> RootInput::WorkloadsMatching(const std::string& ns,
                                                               const model::Selector& selector) {
  return WorkloadsOf(ns).by_label.Matching(selector, searched_);
}

std::vector<const KnownWorkload*> RootInput::WorkloadsNear(const std::string& ns,
                                                           const model::StringMap& labels) {
  return WorkloadsOf(ns).by_label.Near(labels, searched_);
}

bool RootInput::IsIdle(const std::string& ns, const model::WorkloadName& workload) {
  return !WorkloadsOf(ns).busy.contains({workload.kind, workload.name});
}

const state::Listing<state::WorkloadState>& RootInput::OperatorsOf(const custom::Row& row) {
  const auto [found, is_new] = operators_.try_emplace(row.deployments);
  if (is_new) {
    found->second = view_.List<model::Workload>("", Kind::kDeployment);
    std::erase_if(found->second.items, [&](const auto& item) { return !row.IsOperator(item.ns, item.name); });
  }
  return found->second;
}

const RootInput::Resources& RootInput::ResourcesUnder(const std::string& ns, KeysOf keys_of,
                                                      const std::string& key) {
  const auto [index, is_new] = resources_[ns].try_emplace(keys_of);
  for (const Kind kind : is_new ? view_.CustomKinds() : std::vector<Kind>()) {
    if (!ns.empty() && !Info(kind).namespaced) continue;
    for (const auto& item : view_.List<model::CustomResource>(ns, kind).items) {
      for (auto& its_key : keys_of(*item.value)) {
        auto& filed = index->second[std::move(its_key)];
        if (filed.empty() || filed.back() != item.value) filed.push_back(item.value);
      }
    }
  }
  return index->second[key];
}

RootInput::Resources RootInput::ResourcesUnderEither(const std::string& ns, KeysOf keys_of,
                                                     const std::string& key, const std::string& other) {
  const auto order = [](const model::CustomResource* it) {
    return std::tie(it->kind, it->meta.ns, it->meta.name);
  };
  Resources found;
  std::ranges::set_union(ResourcesUnder(ns, keys_of, key), ResourcesUnder(ns, keys_of, other),
                         std::back_inserter(found), {}, order, order);
  searched_ += found.size();
  return found;
}

std::span<const model::CustomResource* const> RootInput::MakersOf(const model::ObjectRef& object) {
  const auto [by_name, is_new] = makers_.try_emplace({object.kind, object.ns});
  for (const auto* row : is_new ? custom::Rows() : std::vector<const custom::Row*>()) {
    if (!custom::MayMake(*row, object.kind)) continue;
    // None in another namespace counts, as it could take over the stalls of this one.
    for (const auto& item :
         view_.List<model::CustomResource>(Info(row->kind).namespaced ? object.ns : "", row->kind).items) {
      for (const auto& made : custom::Makes(*item.value)) {
        if (made.kind == object.kind && made.ns == object.ns)
          by_name->second[made.name].push_back(item.value);
      }
    }
  }
  return by_name->second[object.name];
}

const Stall* RootInput::StallOf(const model::CustomResource& resource) const {
  const auto found = of_resources_.find({resource.kind, resource.meta.ns, resource.meta.name});
  return found == of_resources_.end() ? nullptr : found->second;
}

std::optional<state::EndpointsState> RootInput::EndpointsOf(const std::string& ns,
                                                            const std::string& service) {
  const auto [slices, is_new] = slices_.try_emplace(ns);
  if (is_new) {
    for (const auto& item : view_.List<model::EndpointSlice>(ns).items)
      slices->second.emplace(item.value->service, item.value);
  }
  const auto [first, end] = slices->second.equal_range(service);
  if (first == end && !view_.IsCurrent(Kind::kEndpointSlice, ns)) return std::nullopt;
  state::EndpointsState all{model::EndpointSlice{}};
  const auto append = [](auto& to, const auto& from) { to.insert(to.end(), from.begin(), from.end()); };
  for (auto slice = first; slice != end; ++slice) {
    const auto& part = *slice->second;
    searched_ += 1 + part.published_hosts.size();
    all.any = all.any || part.any;
    all.published = all.published || part.published;
    all.serving = all.serving || part.serving;
    append(all.published_hosts, part.published_hosts);
    append(all.serving_hosts, part.serving_hosts);
    append(all.ports, part.ports);
  }
  return all;
}

}  // namespace podstall::roots
