#include <re2/re2.h>

#include <set>
#include <tuple>

#include "base/text.h"
#include "diagnosis/causes.h"
#include "sizing/requests.h"

namespace podstall::diagnosis {
namespace {

// The kubelet retries a volume at doubling intervals up to this one.
constexpr Duration kLongestVolumeRetry = 122s;
constexpr Duration kSlack = 5s;
// After this many Warnings the kubelet sends one in five minutes, so that silence says little.
constexpr int64_t kSpamBurst = 25;
constexpr Duration kSuppressedSilence = 30min;
// runc and crun need some megabytes of the Pod's own memory to start its sandbox.
constexpr auto kLeastSandboxMemory = model::Quantity::FromUnits(32 << 20);

bool IsOfVolume(const EventFact& fact) {
  return fact.kind >= FactKind::kAttachFailed && fact.kind <= FactKind::kPermissionChange &&
         fact.kind != FactKind::kAttached;
}

// What follows the kubelet's own lead-in.
Phrase::Value Detail(std::string_view text, std::initializer_list<std::string_view> lead_ins) {
  for (const auto lead_in : lead_ins) {
    if (const auto at = text.find(lead_in); at != std::string_view::npos)
      return Quoted(ErrorSummary(text.substr(at + lead_in.size())));
  }
  return Quoted(ErrorSummary(text));
}

Finding VolumeCause(const EventFact& fact, const model::Pod& pod, const Patterns& patterns) {
  // Events name a claim's volume by its PersistentVolume, and any other as the Pod does.
  const auto own = std::ranges::find(pod.spec.volumes, fact.subject, &model::Volume::name);
  const bool inline_volume = own != pod.spec.volumes.end() && own->claim.empty() && !own->ephemeral;
  const auto with_claims = [&](Finding finding) {
    if (!inline_volume) AddClaims(pod, finding);
    return finding;
  };
  if (fact.kind == FactKind::kPermissionChange) return with_claims(Found("VolumePermissionChange", ""));
  auto match = patterns.Classify(Source::kMount, fact.text());
  if (match.cause == Cause::kMissingKey && match.subject.empty() && inline_volume) {
    if (!own->secret.empty()) match.subject = "secret/" + own->secret;
    if (!own->config_map.empty()) match.subject = "configmap/" + own->config_map;
  }
  const auto volume = fact.subject.empty() ? std::string("A volume") : "Volume " + fact.subject;
  if (auto missing = MissingObjectCause(match, volume)) return *std::move(missing);
  if (fact.kind == FactKind::kAttachFailed && IsGeneral(match.cause))
    match.cause = Cause::kVolumeAttachFailed;
  const bool attach = match.cause == Cause::kVolumeAttachFailed || match.cause == Cause::kVolumeMultiAttach;
  const auto named = fmt::format("for volume \"{}\" ", fact.subject);
  if (match.subject.empty() && match.cause != Cause::kMissingKey) match.subject = fact.subject;
  return with_claims(
      As(match.cause, Found(attach ? PhraseName<2>("VolumeAttachFailed") : PhraseName<2>("VolumeMountFailed"),
                            match.subject, volume, Detail(fact.text(), {named + ": ", named}))));
}

// When the kubelet tries a volume next, at the latest.
WallTime NextAttempt(const EventFact& fact) {
  return fact.last + std::min(fact.last - fact.first + 1s, kLongestVolumeRetry);
}

// Whether the failure still held when the newest was written: it would have been repeated by then.
bool IsCurrent(const EventFact& fact, const Evidence& evidence, WallTime newest, bool suppressed) {
  if (fact.kind == FactKind::kAttachFailed) {  // It may be written only once, but its end is announced.
    return evidence.NewestIf([&](const EventFact& later) {
      const bool past_it = later.kind == FactKind::kAttached ||
                           (later.kind == FactKind::kMountFailed && !later.subject.empty());
      return past_it && later.subject == fact.subject && later.last >= fact.last;
    }) == nullptr;
  }
  return newest <= (suppressed ? fact.last + kSuppressedSilence : NextAttempt(fact)) + kSlack;
}

// Volumes that lack a Secret or ConfigMap fail at once, and so in step. If another has failed again in the
// round in which this one was due, this one is mended, unless its own Event follows by the time that is
// returned.
MaybeTime MendedBy(const EventFact& fact, const Finding& finding, WallTime newest) {
  const bool missed =
      IsDefinite(finding.cause) && newest > fact.last + kSlack && newest + kSlack >= NextAttempt(fact);
  return missed ? MaybeTime{std::max(newest, NextAttempt(fact)) + 2 * kSlack} : std::nullopt;
}

// Several volumes can fail side by side. The choice must not depend on which Event came last.
std::optional<Finding> WorstVolumeCause(const Evidence& evidence, const model::Pod& pod, WallTime newest,
                                        WallTime now, const Patterns& patterns) {
  int64_t warnings = 0;
  for (const auto& fact : evidence.facts) warnings += fact.kind == FactKind::kMountFailed ? fact.count : 0;
  std::vector<const EventFact*> current;
  const EventFact* cited = nullptr;
  std::optional<Finding> worst;
  MaybeTime recheck_at;
  std::tuple<bool, bool, bool, std::string_view> worst_order;
  for (const auto& fact : evidence.facts) {
    if (!IsOfVolume(fact) || !IsCurrent(fact, evidence, newest, warnings >= kSpamBurst)) continue;
    auto finding = VolumeCause(fact, pod, patterns);
    if (const auto mended = MendedBy(fact, finding, newest); mended && warnings < kSpamBurst) {
      if (now >= *mended) continue;
      recheck_at = std::max(recheck_at, mended);
    }
    // The kubelet's summary of all unmounted volumes comes last, as it names no cause.
    const bool summary =
        fact.kind == FactKind::kMountFailed && fact.subject.empty() && IsGeneral(finding.cause);
    const decltype(worst_order) order{summary, !IsDefinite(finding.cause), IsGeneral(finding.cause),
                                      fact.subject};
    if (!summary) current.push_back(&fact);
    if (worst && worst_order <= order) continue;
    cited = &fact;
    worst = Citing(&fact, std::move(finding));
    worst_order = order;
  }
  if (!worst) return std::nullopt;
  worst->recheck_at = recheck_at;
  // The others are shown too, so that mending one does not merely uncover the next.
  std::set<std::string> others;
  for (const auto* fact : current) {
    if (fact != cited) worst->evidence.push_back(Describe(*fact));
    if (!fact->subject.empty() && fact->subject != cited->subject) others.insert(fact->subject);
  }
  if (!others.empty()) {
    const bool one = others.size() == 1;
    Add(*worst, "OtherVolumes", one ? "" : "s",
        ErrorSummary(Join(std::vector(others.begin(), others.end()), ", ")), one ? "has" : "have");
  }
  return worst;
}

// The limit of the Pod's cgroup, which has one only if the Pod or every container has.
std::optional<model::Quantity> PodMemoryLimit(const model::PodSpec& spec) {
  const auto limit_of = [](const model::Resources& resources) {
    const auto limit = sizing::Find(resources.limits, sizing::Resource::kMemory);
    return limit && !limit->IsZero() ? limit : std::nullopt;
  };
  if (const auto shared = limit_of(spec.resources)) return shared;
  const auto limited = [&](const model::Container& container) {
    return limit_of(container.resources).has_value();
  };
  if (spec.containers.empty() || !std::ranges::all_of(spec.containers, limited) ||
      !std::ranges::all_of(spec.init_containers, limited)) {
    return std::nullopt;
  }
  return sizing::AddUp(spec, sizing::Resource::kMemory, &model::Resources::limits).Highest();
}

// Adds the memory limit to a sandbox's failure, if the runtime blames it or it is tiny.
Finding NamingMemoryLimit(const model::PodSpec& spec, bool certain, Finding finding) {
  const auto limit = PodMemoryLimit(spec);
  if (!limit || (!certain && *limit >= kLeastSandboxMemory)) return finding;
  Add(finding, "SandboxMemory", limit->AsBytes(), certain ? "" : "probably ",
      limit->IsWhole() ? "" : "m means thousandths of a byte, and Mi mebibytes");
  return finding;
}

Finding RuntimeCause(const EventFact& fact, const Match& match, const model::PodSpec& spec) {
  static const LazyRE2 kBlamesMemory{
      R"((?i)memory limit (?:\d+ )?too low|OOM-killed|unable to set memory limit|minimum memory limit|)"
      R"(memory\.(?:limit_in_bytes|max)\W+device or resource busy)"};
  // How a runtime sees its first process being killed.
  static const LazyRE2 kDied{
      R"((?i)init-p: |signal: killed|sync socket|init pipe|final child's pid|did not terminate|broken pipe|)"
      R"(container that has stopped|container init caused[:\\" ]*(?:: unknown|$)|cannot allocate memory|)"
      R"(can't (?:get final child|copy bootstrap)|procReady not received|(?:container|runtime) (?:create|start) failed\W*(?:unknown)?$)"};
  auto finding = As(match.cause, Found("SandboxFailed", match.subject, Quoted(ErrorSummary(fact.text()))));
  const bool certain = RE2::PartialMatch(fact.text(), *kBlamesMemory);
  if (!certain && !RE2::PartialMatch(fact.text(), *kDied)) return finding;
  return NamingMemoryLimit(spec, certain, std::move(finding));
}

Finding StartCause(const EventFact& fact, const model::PodSpec& spec, const Patterns& patterns) {
  if (fact.kind == FactKind::kDeviceFailed) {
    return Found("DevicePrepareFailed", "", Detail(fact.text(), {"dynamic resources: "}));
  }
  if (fact.kind == FactKind::kNetworkNotReady) {
    return Found("NetworkNotReady", "", Detail(fact.text(), {"network is not ready: "}));
  }
  const auto match = patterns.Classify(Source::kSandbox, fact.text());
  if (HolderOf(match.cause) != Holder::kNetwork) return RuntimeCause(fact, match, spec);
  return Found(match.cause == Cause::kNoPodAddress ? PhraseName<1>("NoPodAddress")
                                                   : PhraseName<1>("NetworkSetupFailed"),
               match.subject, Quoted(ErrorSummary(fact.text())));
}

// `now` is on the node's clock.
std::optional<Finding> NewestFailure(const Evidence& evidence, const model::Pod& pod, WallTime now,
                                     const Patterns& patterns) {
  const auto* volume = evidence.NewestIf(IsOfVolume);
  const auto* start =
      evidence.Newest({FactKind::kDeviceFailed, FactKind::kNetworkNotReady, FactKind::kSandboxFailed});
  if (volume != nullptr) {
    // A sandbox is tried only after every volume is mounted, so a failure of it that goes on outranks
    // a mount that fails to refresh.
    const bool superseded =
        start != nullptr &&
        (start->last >= volume->last ||
         (start->kind == FactKind::kSandboxFailed && volume->last - start->last < kLongestVolumeRetry));
    if (!superseded) {
      if (auto finding = WorstVolumeCause(evidence, pod, volume->last, now, patterns)) return finding;
    }
  }
  if (start == nullptr) return std::nullopt;
  return Citing(start, StartCause(*start, pod.spec, patterns));
}

}  // namespace

std::optional<Finding> SandboxCause(const PodInput& c, const Patterns& patterns) {
  auto finding = NewestFailure(c.evidence, c.pod, c.now - c.skew, patterns);
  if (finding && finding->recheck_at) *finding->recheck_at += c.skew;
  return finding;
}

std::optional<Finding> LostSandboxCause(const Evidence& evidence, const Patterns& patterns) {
  return NewestFailure(evidence, {}, WallTime::max(), patterns);
}

Finding SandboxLoopCause(const PodInput& c, const EventFact& loop) {
  return NamingMemoryLimit(c.pod.spec, /*certain=*/false,
                           Citing(&loop, Found("SandboxLoop", "", c.pod.spec.node)));
}

}  // namespace podstall::diagnosis
