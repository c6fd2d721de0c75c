#include "roots/providers.h"

#include "base/text.h"
#include "model/workload_kinds.h"
#include "roots/edges.h"

namespace podstall::roots {
namespace {

// Each new Pod has a new clock. One that comes later than this after both the loop and its own workload began
// is a replacement, and excuses nothing.
constexpr Duration kLatestReplacement = 5min;
// A workload can be replaced again and again, too.
constexpr Duration kLatestDependency = 30min;

WallTime CreationOf(RootInput& input, const std::string& ns, const model::WorkloadName& name) {
  const auto kind = model::ParseWorkloadKind(name.kind);
  if (!kind || *kind == model::Kind::kCronJob) return {};
  const auto workload = input.view().Get<model::Workload>(ns, name.name, *kind);
  return workload ? workload->created : WallTime{};
}

// `turn` is when the Pod's workload was free to create it.
WallTime LoopsFromPod(WallTime created, WallTime turn) {
  return created - (created <= turn + kLatestReplacement ? kLatestDependency : kLatestReplacement);
}

// Which Pods a wait is for.
struct WantedPods {
  std::string ns;
  std::function<bool(const model::WorkloadName&, const model::StringMap&)> takes;
  std::vector<const Stall*> stalls;
  bool all = false;      // One that is Ready is not enough.
  bool missing = false;  // None that is needed is known to be Ready.
  Duration lag{};
  model::StringMap labels;  // If there are any, `takes` holds only for Pods that have them all,
  std::string name;         // and if there is one, only for workloads of this name.
};

// Those of the Ready owners that are filed under a workload's name, or under a label.
const ByKey<ReadyOwner>& ReadyIndex(RootInput& input, const ListReady& ready, const std::string& ns) {
  return input.Index<ReadyOwner>(ns, [&](auto& index) {
    for (const auto& owner : ready(ns)) {
      index.Add(state::KeyOf(owner.workload.name), owner);
      for (const auto& [key, value] : owner.pods->labels) index.Add(state::KeyOf("", key, value), owner);
    }
  });
}

class ProviderSearch {
 public:
  ProviderSearch(RootInput& input, const ListReady& ready, const Stall& from)
      : input_(input), view_(input.view()), ready_(ready), from_(from) {}

  std::optional<Provider> Of(const dependencies::Wait& wait) {
    const auto& ns = wait.ns.empty() ? from_.ns : wait.ns;
    switch (wait.kind) {
      case dependencies::Wait::Kind::kHost:
        return OfHost(wait);
      case dependencies::Wait::Kind::kService:
        return OfService({ns, wait.name}, wait);
      case dependencies::Wait::Kind::kJob:
        return OfJob(ns, wait.name);
      case dependencies::Wait::Kind::kWorkload:
        return OfWorkload(ns, WorkloadOf(wait));
      case dependencies::Wait::Kind::kPods:
        break;
    }
    return OfLabels(ns, wait);
  }

 private:
  [[nodiscard]] std::string Title(std::string_view kind, const std::string& ns, std::string_view name) const {
    return fmt::format("{} {}{}", kind, ns == from_.ns ? "" : ns + "/", name);
  }

  std::optional<Provider> OfHost(const dependencies::Wait& wait) {
    const auto name = ServiceOfHost(input_, from_, wait);
    return name ? OfService(*name, wait) : std::nullopt;
  }

  std::optional<Provider> OfService(const diagnosis::ServiceName& name, const dependencies::Wait& wait) {
    const auto service = view_.Get<model::Service>(name.ns, name.service);
    if (!service || !service->external_name.empty() || (wait.dns_only && !service->IsHeadless()))
      return std::nullopt;
    const auto endpoints = input_.EndpointsOf(name.ns, name.service);
    WantedPods wanted{.ns = name.ns, .lag = service->IsHeadless() ? kDnsCacheLag : kProxyLag};
    auto selector = service->selector;
    if (endpoints && !endpoints->any && input_.StallsWith(name.ns, selector).empty() &&
        input_.WorkloadsWith(name.ns, selector).empty())
      selector = WithoutRoles(std::move(selector));
    // Whatever writes the endpoints of a Service without a selector is often named as it is.
    wanted.takes = [&](const model::WorkloadName& workload, const model::StringMap& labels) {
      return selector.empty() ? workload.name == name.service : HasAll(labels, selector);
    };
    wanted.labels = selector;
    if (selector.empty()) wanted.name = name.service;
    wanted.stalls =
        selector.empty() ? StallsNamed(name.ns, name.service) : input_.StallsWith(name.ns, selector);
    // A Job often has its release's labels, but serves nothing.
    std::erase_if(wanted.stalls,
                  [](const Stall* stall) { return stall->finished || stall->footprint.owner.kind == "Job"; });
    wanted.all = !name.pod.empty();
    wanted.missing = !endpoints || (wanted.all ? std::ranges::count(endpoints->serving_hosts, name.pod) == 0
                                               : !endpoints->serving);
    // Endpoints can be ahead of their Pods, so the Pods decide. That takes all of them.
    if (!wanted.missing && (wanted.all || selector.empty() || !input_.KnowsPods(name.ns)))
      std::erase_if(wanted.stalls, [&](const Stall* stall) { return stall->footprint.pod != name.pod; });
    // A StatefulSet creates a Pod only when those before it are Ready, so they stand in for it.
    const auto is_named = [&](const Stall* stall) { return stall->footprint.pod == name.pod; };
    if (wanted.all && std::ranges::any_of(wanted.stalls, is_named))
      std::erase_if(wanted.stalls, std::not_fn(is_named));
    return OfPods(Title("Service", name.ns, name.service), std::move(wanted));
  }

  std::optional<Provider> OfJob(const std::string& ns, const std::string& name) {
    using JobResult = state::WorkloadState::JobResult;
    const auto job = view_.Get<model::Workload>(ns, name, model::Kind::kJob);
    if (!job || job->suspended || job->outcome == JobResult::kFailed) return std::nullopt;
    Provider provider{.name = Title("Job", ns, name), .serves = job->outcome == JobResult::kComplete};
    provider.awaited = {{provider.name,
                         provider.serves ? Awaited::State::kJobComplete : Awaited::State::kJobRunning,
                         provider.serves ? job->completed : job->created, job->created - kLatestDependency}};
    if (!provider.serves) provider.stalls = input_.StallsOf(ns, {"Job", name});
    return provider;
  }

  std::optional<Provider> OfWorkload(const std::string& ns, const model::WorkloadName& name) {
    return OfPods(Title(name.kind, ns, name.name),
                  {.ns = ns,
                   .takes = [&](const auto& workload, const auto& /*labels*/) { return workload == name; },
                   .stalls = input_.StallsOf(ns, name),
                   .all = true,
                   .missing = true,
                   .name = name.name});
  }

  std::optional<Provider> OfLabels(const std::string& ns, const dependencies::Wait& wait) {
    const auto selector = SelectorOf(wait);
    if (!selector) return std::nullopt;
    WantedPods wanted{
        .ns = ns,
        .takes = [&](const auto& /*workload*/, const auto& labels) { return selector->Matches(labels); },
        .stalls = input_.StallsMatching(ns, *selector),
        .all = true,
        .missing = true};
    for (const auto& [key, op, values] : selector->expressions()) {
      if (op == "In" && values.size() == 1) wanted.labels.emplace_back(key, values.front());
    }
    return OfPods("the workload with " + wait.name, std::move(wanted));
  }

  std::vector<const Stall*> StallsNamed(const std::string& ns, const std::string& workload) {
    const auto& by_name = input_.Index<Stall>(ns, [&](auto& index) {
      for (const auto* stall : input_.StallsIn(ns)) index.Add(state::KeyOf(stall->workload.name), *stall);
    });
    const auto stalls = by_name.Under(state::KeyOf(workload));
    return {stalls.begin(), stalls.end()};
  }

  // At least those that it takes.
  std::vector<const KnownWorkload*> WorkloadsFor(const WantedPods& wanted) {
    if (!wanted.labels.empty()) return input_.WorkloadsWith(wanted.ns, wanted.labels);
    if (wanted.name.empty()) return input_.WorkloadsMatching(wanted.ns, {});
    const auto& by_name = input_.Index<KnownWorkload>(wanted.ns, [&](auto& index) {
      for (const auto& it : input_.WorkloadsIn(wanted.ns)) index.Add(state::KeyOf(it.name.name), it);
    });
    const auto named = by_name.Under(state::KeyOf(wanted.name));
    return {named.begin(), named.end()};
  }

  // At least those that it takes, and those of `workloads`.
  std::vector<const ReadyOwner*> ReadyFor(const WantedPods& wanted,
                                          std::span<const model::WorkloadName> workloads) {
    std::vector<const ReadyOwner*> owners;
    if (wanted.labels.empty() && wanted.name.empty()) {
      for (const auto& owner : ready_(wanted.ns)) owners.push_back(&owner);
      return owners;
    }
    const auto& index = ReadyIndex(input_, ready_, wanted.ns);
    std::optional<std::span<const ReadyOwner* const>> fewest;
    for (const auto& [key, value] : wanted.labels) {
      const auto some = index.Under(state::KeyOf("", key, value));
      if (!fewest || some.size() < fewest->size()) fewest = some;
    }
    std::ranges::copy(fewest.value_or(index.Under(state::KeyOf(wanted.name))), std::back_inserter(owners));
    for (const auto& workload : workloads)
      std::ranges::copy(index.Under(state::KeyOf(workload.name)), std::back_inserter(owners));
    return owners;
  }

  // Of the Ready Pods, the one that ended the wait: the first, or the last where all are needed.
  std::optional<Awaited> Arrival(const std::string& name, const WantedPods& wanted,
                                 std::span<const model::WorkloadName> workloads) {
    std::optional<Awaited> arrival;
    for (const auto* owner : ReadyFor(wanted, workloads)) {
      const auto& [workload, pods] = *owner;
      if (std::ranges::count(workloads, workload) == 0 &&
          (pods->labels.empty() || !wanted.takes(workload, pods->labels)))
        continue;
      const WallTime at = (wanted.all ? pods->last : pods->first) + wanted.lag;
      if (arrival && (wanted.all ? at <= arrival->at : at >= arrival->at)) continue;
      arrival = {name, Awaited::State::kReady, at,
                 wanted.all ? pods->last_created - kLatestDependency
                            : LoopsFromPod(pods->first_created, CreationOf(input_, wanted.ns, workload))};
    }
    return arrival;
  }

  std::optional<Provider> OfPods(std::string name, WantedPods wanted) {
    const auto is_own = [&](const model::WorkloadName& workload) {
      return wanted.ns == from_.ns && workload == from_.workload;
    };
    // A program is often told its own address. Only a StatefulSet's Pods can wait for one another.
    std::erase_if(wanted.stalls, [&](const Stall* stall) {
      return is_own(stall->workload) &&
             (!model::TraitsOf(from_.workload.kind).ordinals || stall->footprint.pod == from_.footprint.pod);
    });
    std::vector<model::WorkloadName> workloads;
    MaybeTime newest;
    const auto consider = [&](const KnownWorkload& it) {
      if (it.state->wanted == 0 || is_own(it.name) || !wanted.takes(it.name, it.state->labels)) return;
      workloads.push_back(it.name);
      newest = std::max(newest, MaybeTime{it.state->created});
    };
    for (const auto* workload : WorkloadsFor(wanted)) consider(*workload);
    for (const auto* stall : wanted.stalls) workloads.push_back(stall->workload);

    Provider provider{.name = std::move(name), .stalls = std::move(wanted.stalls)};
    if (auto arrival = Arrival(provider.name, wanted, workloads)) {
      provider.serves = !wanted.all || provider.stalls.empty();
      provider.awaited = {*std::move(arrival)};
    } else if (newest && provider.stalls.empty() && wanted.missing && input_.KnowsPods(wanted.ns)) {
      provider.awaited = {{provider.name, Awaited::State::kNotCreated, *newest, *newest - kLatestDependency}};
    }
    return provider;
  }

  RootInput& input_;
  const state::ClusterView& view_;
  const ListReady& ready_;
  const Stall& from_;
};

}  // namespace

std::vector<Provider> ProvidersOf(RootInput& input, const ListReady& ready, const Stall& from) {
  std::vector<Provider> providers;
  if (from.finding.waits == nullptr) return providers;
  ProviderSearch search(input, ready, from);
  for (const auto& wait : *from.finding.waits) {
    if (auto provider = search.Of(wait)) providers.emplace_back(*std::move(provider)).called = wait.called;
  }
  return providers;
}

WallTime LoopsFrom(RootInput& input, const ListReady& ready, const Stall& starting) {
  if (!starting.footprint.created) return {};
  const auto& owner = starting.footprint.owner;
  WallTime turn = CreationOf(input, starting.ns, owner.kind == "Job" ? owner : starting.workload);
  if (model::TraitsOf(owner.kind).ordinals) {
    for (const auto* it : ReadyIndex(input, ready, starting.ns).Under(state::KeyOf(starting.workload.name))) {
      if (it->workload == starting.workload) turn = std::max(turn, it->pods->last);
    }
  }
  return LoopsFromPod(*starting.footprint.created, turn);
}

}  // namespace podstall::roots
