#include <set>
#include <tuple>

#include "base/text.h"
#include "diagnosis/causes.h"

namespace podstall::diagnosis {
namespace {

// The kubelet retries a volume at doubling intervals up to this one.
constexpr Duration kLongestVolumeRetry = 122s;
constexpr Duration kSlack = 5s;
// After this many Warnings the kubelet sends one in five minutes, so that silence says little.
constexpr int64_t kSpamBurst = 25;
constexpr Duration kSuppressedSilence = 30min;

bool IsOfVolume(const EventFact& fact) {
  return fact.kind >= FactKind::kAttachFailed && fact.kind <= FactKind::kPermissionChange &&
         fact.kind != FactKind::kAttached;
}

// What follows the kubelet's own lead-in.
std::string Detail(std::string_view text, std::initializer_list<std::string_view> lead_ins) {
  for (const auto lead_in : lead_ins) {
    if (const auto at = text.find(lead_in); at != std::string_view::npos)
      return Gist(text.substr(at + lead_in.size()));
  }
  return Gist(text);
}

Finding VolumeCause(const EventFact& fact, const model::Pod& pod, const Patterns& patterns) {
  // Events name a claim's volume by its PersistentVolume, and any other as the Pod does.
  const auto own = std::ranges::find(pod.spec.volumes, fact.subject, &model::Volume::name);
  const bool inline_volume = own != pod.spec.volumes.end() && own->claim.empty() && !own->ephemeral;
  const auto claims = inline_volume ? "" : ClaimsText(pod);
  if (fact.kind == FactKind::kPermissionChange) {
    return Found(Cause::kVolumePermissionChange, "",
                 "The kubelet is still giving every file of a volume to the Pod's fsGroup{}", claims);
  }
  auto match = patterns.Classify(Source::kMount, fact.text);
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
  return Found(match.cause, match.subject, "{} cannot be {}: {}{}", volume, attach ? "attached" : "mounted",
               Detail(fact.text, {named + ": ", named}), claims);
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
  const Duration silence =
      suppressed ? kSuppressedSilence : std::min(fact.last - fact.first + 1s, kLongestVolumeRetry);
  return newest <= fact.last + silence + kSlack;
}

// Several volumes can fail side by side. The choice must not depend on which Event came last.
std::optional<Finding> WorstVolumeCause(const Evidence& evidence, const model::Pod& pod, WallTime newest,
                                        const Patterns& patterns) {
  int64_t warnings = 0;
  for (const auto& fact : evidence.facts) warnings += fact.kind == FactKind::kMountFailed ? fact.count : 0;
  std::vector<const EventFact*> current;
  const EventFact* cited = nullptr;
  std::optional<Finding> worst;
  std::tuple<bool, bool, bool, std::string_view> worst_order;
  for (const auto& fact : evidence.facts) {
    if (!IsOfVolume(fact) || !IsCurrent(fact, evidence, newest, warnings >= kSpamBurst)) continue;
    auto finding = VolumeCause(fact, pod, patterns);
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
  // The others are shown too, so that mending one does not merely uncover the next.
  std::set<std::string> others;
  for (const auto* fact : current) {
    if (fact != cited) worst->evidence.push_back(Describe(*fact));
    if (!fact->subject.empty() && fact->subject != cited->subject) others.insert(fact->subject);
  }
  if (!others.empty()) {
    const bool one = others.size() == 1;
    worst->message +=
        fmt::format("; volume{} {} {} failed too", one ? "" : "s",
                    Gist(Join(std::vector(others.begin(), others.end()), ", ")), one ? "has" : "have");
  }
  return worst;
}

Finding StartCause(const EventFact& fact, const Patterns& patterns) {
  if (fact.kind == FactKind::kDeviceFailed) {
    return Found(Cause::kDevicePrepareFailed, "", "The Pod's devices cannot be prepared: {}",
                 Detail(fact.text, {"dynamic resources: "}));
  }
  if (fact.kind == FactKind::kNetworkNotReady) {
    return Found(Cause::kNetworkSetupFailed, "", "The node's network is not ready: {}",
                 Detail(fact.text, {"network is not ready: "}));
  }
  const auto match = patterns.Classify(Source::kSandbox, fact.text);
  if (HolderOf(match.cause) != Holder::kNetwork) {
    return Found(match.cause, match.subject, "The Pod's sandbox cannot be created: {}",
                 Detail(fact.text, {"pod sandbox: "}));
  }
  // The sandbox's ID, which comes before the plugin's error, is new on every attempt.
  return Found(match.cause, match.subject, "{}: {}",
               match.cause == Cause::kNoPodAddress ? "The network plugin has no address for the Pod"
                                                   : "The Pod's network cannot be set up",
               Detail(fact.text, {"\": ", "pod sandbox: "}));
}

}  // namespace

std::optional<Finding> SandboxCause(const Evidence& evidence, const model::Pod& pod,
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
      if (auto finding = WorstVolumeCause(evidence, pod, volume->last, patterns)) return finding;
    }
  }
  if (start == nullptr) return std::nullopt;
  return Citing(start, StartCause(*start, patterns));
}

}  // namespace podstall::diagnosis
