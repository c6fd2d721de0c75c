#include "revisions/steps.h"

#include <algorithm>
#include <array>

#include "diagnosis/containers.h"
#include "diagnosis/timeline.h"

namespace podstall::revisions {
namespace {

using diagnosis::FactKind;
using MaybeDuration = std::optional<Duration>;

// Ready is stamped anew after each lapse, so a later stamp is more likely that than a first start.
constexpr Duration kLongestReadiness = 1h;
// An error that a step got over this quickly is part of its usual course, as a mount's first try is.
constexpr Duration kPassingError = kLongestSetup;
// Timestamps have whole seconds, and some are stamped after the step that follows them has begun.
constexpr Duration kOverlap = 5s;

MaybeDuration Between(const diagnosis::Evidence& evidence, MaybeTime from, MaybeTime to) {
  if (!from || !to || *to + kOverlap < *from) return std::nullopt;
  const auto held = [&](const diagnosis::EventFact& fact) {
    return fact.rooted && fact.last > *from && fact.last <= *to;
  };
  if (std::ranges::any_of(evidence.facts, held)) return std::nullopt;
  return std::max<Duration>(*to - *from, 0s);
}

MaybeDuration Unless(bool failed, MaybeDuration time) {
  return failed && time > kPassingError ? std::nullopt : time;
}

bool SetupFailed(const diagnosis::Evidence& evidence, std::span<const diagnosis::ContainerView> containers) {
  return std::ranges::any_of(containers, [&](const diagnosis::ContainerView& container) {
    return evidence.Newest({FactKind::kPullFailed, FactKind::kCreateFailed}, container.name()) != nullptr;
  });
}

// When the last of these containers began its present run. Empty unless all have begun.
MaybeTime LastStart(std::span<const diagnosis::ContainerView> containers) {
  MaybeTime last;
  for (const auto& container : containers) {
    if (!container.status->Started()) return std::nullopt;
    last = std::max(last, container.status->Started());
  }
  return last;
}

bool AnyRestarted(std::span<const diagnosis::ContainerView> containers) {
  return std::ranges::any_of(containers,
                             [](const auto& container) { return container.status->restarts > 0; });
}

MaybeDuration Readiness(const model::Pod& pod, const diagnosis::Evidence& evidence,
                        std::span<const diagnosis::ContainerView> containers, MaybeTime started) {
  if (!pod.IsReady() || !started) return std::nullopt;
  const bool gated = !pod.spec.readiness_gates.empty();
  const bool probed = std::ranges::any_of(containers, [](const diagnosis::ContainerView& container) {
    return container.spec->readiness || container.spec->startup || container.spec->post_start;
  });
  if (!gated && !probed) return 0s;
  const diagnosis::Timeline timeline(pod, evidence);
  // A node that was unreachable for a moment leaves ContainersReady as it was.
  const auto ready = gated ? std::nullopt : timeline.Became(model::kContainersReady);
  // A sidecar's restart makes the Pod unready too.
  for (const auto& container : containers) {
    if (container.sidecar() && container.status->Started() > started) return std::nullopt;
  }
  const auto time = Between(evidence, started, ready ? ready : timeline.Became(model::kReady));
  return time > kLongestReadiness ? std::nullopt : time;
}

}  // namespace

std::string_view Name(StepKind kind) {
  constexpr std::array<std::string_view, 5> kNames{"scheduling", "preparing", "pull", "init", "readiness"};
  return kNames.at(static_cast<size_t>(kind));
}

std::string Step::Title(bool unexplained) const {
  if (kind == StepKind::kPreparing) return "volumes and network";
  if (kind == StepKind::kPull)
    return (unexplained ? "pull or wait for " : "image pull for ") +
           (container.empty() ? "the app" : container);
  return kind == StepKind::kInit ? "init container " + container : std::string(Name(kind));
}

std::vector<Step> StepsOf(std::span<const std::string> inits) {
  std::vector<Step> steps{{StepKind::kScheduling}, {StepKind::kPreparing}};
  for (const auto& init : inits)
    steps.insert(steps.end(), {{StepKind::kPull, init}, {StepKind::kInit, init}});
  steps.insert(steps.end(), {{StepKind::kPull}, {StepKind::kReadiness}});
  return steps;
}

std::vector<MaybeDuration> Measure(const model::Pod& pod, const diagnosis::Evidence& evidence) {
  const diagnosis::Timeline timeline(pod, evidence);
  const auto views = diagnosis::ContainerViews(pod);
  const std::span<const diagnosis::ContainerView> all(views);
  const size_t inits = pod.spec.init_containers.size();
  const auto apps = all.subspan(inits);
  // The containers that start at the turn of init container `index`, or after the last of them.
  const auto starting = [&](size_t index) { return index < inits ? all.subspan(index, 1) : apps; };

  std::vector<MaybeDuration> times;
  times.reserve(2 * inits + 4);
  times.push_back(Between(evidence, pod.meta.created, timeline.Scheduled()));
  // A container that has restarted may have done so in a new sandbox.
  MaybeTime turn = AnyRestarted(all) ? std::nullopt : timeline.SandboxReady();
  const bool failed =
      SetupFailed(evidence, starting(0)) ||
      evidence.Newest({FactKind::kAttachFailed, FactKind::kMountFailed, FactKind::kDeviceFailed,
                       FactKind::kNetworkNotReady, FactKind::kSandboxFailed}) != nullptr;
  times.push_back(Unless(failed, Between(evidence, timeline.Scheduled(), turn)));

  for (size_t i = 0; i <= inits; ++i) {
    const auto containers = starting(i);
    const auto started = LastStart(containers);
    times.push_back(AnyRestarted(containers)
                        ? std::nullopt
                        : Unless(SetupFailed(evidence, containers), Between(evidence, turn, started)));
    if (i == inits) break;
    const auto& init = all[i];
    if (!init.sidecar()) {
      turn = timeline.Passed(*init.spec);
    } else if (init.status->restarts > 0) {
      turn.reset();
    } else if (init.spec->startup || init.spec->post_start) {
      // Only the start of the next container tells when a startup probe passed.
      turn = AnyRestarted(starting(i + 1)) ? std::nullopt : LastStart(starting(i + 1));
    } else {
      turn = started;
    }
    times.push_back(Between(evidence, started, turn));
  }
  times.push_back(Readiness(pod, evidence, all, LastStart(apps)));
  return times;
}

MaybeDuration TimeToReady(const model::Pod& pod) {
  const auto views = diagnosis::ContainerViews(pod);
  const auto started = LastStart(std::span(views).subspan(pod.spec.init_containers.size()));
  // An init container's retries come before the app's first start, and are part of the time.
  const auto replaced = [](const diagnosis::ContainerView& container) {
    return container.status->restarts > 0 && (!container.init || container.sidecar());
  };
  const auto readiness =
      pod.status.phase == "Succeeded" ? MaybeDuration{0s} : Readiness(pod, {}, views, started);
  const auto before = Between({}, pod.meta.created, started);
  if (!before || !readiness || std::ranges::any_of(views, replaced)) return std::nullopt;
  return *before + *readiness;
}

bool HasLongSetup(const model::Pod& pod) {
  return Measure(pod, {}).at(1) > kLongestSetup || HasUnexplainedSetup(pod, {});
}

bool HasUnexplainedSetup(const model::Pod& pod, const diagnosis::Evidence& evidence) {
  const auto times = Measure(pod, evidence);
  const auto& inits = pod.spec.init_containers;
  for (size_t i = 0; i <= inits.size(); ++i) {
    const auto pulled = [&](const diagnosis::EventFact& fact) {
      return fact.kind == FactKind::kPulling &&
             (i < inits.size() ? fact.container == inits[i].name : !pod.IsInitContainer(fact.container));
    };
    if (times[2 * i + 2] > kLongestSetup && std::ranges::none_of(evidence.facts, pulled)) return true;
  }
  return false;
}

}  // namespace podstall::revisions
