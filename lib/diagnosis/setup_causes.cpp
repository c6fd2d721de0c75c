#include <map>

#include "base/text.h"
#include "diagnosis/causes.h"

namespace podstall::diagnosis {
namespace {

std::string RegistryHost(std::string_view image) {
  const auto slash = image.find('/');
  const auto head = image.substr(0, slash);
  const bool is_host = slash != std::string_view::npos &&
                       (head.find_first_of(".:") != std::string_view::npos || head == "localhost");
  return std::string(is_host ? head : "docker.io");
}

// A pull error without the wrappers that repeat the image's name.
std::string_view PullDetail(std::string_view error) {
  for (const std::string_view wrapper :
       {"Failed to pull image \"", "failed to pull and unpack image \"", "failed to resolve reference \""}) {
    const auto start = error.find(wrapper);
    const auto end = start == std::string_view::npos ? start : error.find("\": ", start);
    if (end != std::string_view::npos) error.remove_prefix(end + 3);
  }
  return error;
}

std::string_view PullTrouble(Cause cause) {
  static const std::map<Cause, std::string_view> kTroubles{
      {Cause::kImageNotFound, "is not in its registry"},
      {Cause::kImageUnauthorized, "is refused by its registry"},
      {Cause::kImagePlatformMismatch, "is not built for the node's platform"},
      {Cause::kRegistryUnreachable, "cannot be pulled because its registry cannot be reached"},
      {Cause::kRegistryRateLimited, "cannot be pulled because its registry limits the rate of pulls"},
      {Cause::kRegistryCertificate, "cannot be pulled because the node does not trust its registry's TLS"}};
  return kTroubles.contains(cause) ? kTroubles.at(cause) : "cannot be pulled";
}

// The newest Event of a pull of the container's present image, which may have been changed.
const EventFact* PullFact(const Evidence& evidence, const ContainerView& container,
                          std::initializer_list<FactKind> kinds) {
  return evidence.NewestIf([&](const EventFact& fact) {
    if (std::ranges::find(kinds, fact.kind) == kinds.end() || fact.subject != container.spec->image)
      return false;
    return fact.kind == FactKind::kPullFailed || fact.container.empty() || fact.container == container.name();
  });
}

Finding FailedPullCause(const PodInput& c, const ContainerView& container, const Patterns& patterns) {
  std::string_view error = container.status->waiting->message;
  // From 1.32 the back-off message ends in the last error. Before that only an Event has it.
  if (error.starts_with("Back-off pulling image")) {
    const auto end = error.find("\": ");
    error.remove_prefix(end == std::string_view::npos ? error.size() : end + 3);
    if (constexpr std::string_view kReason = "ErrImagePull: "; error.starts_with(kReason))
      error.remove_prefix(kReason.size());
  }
  const auto& image = container.spec->image;
  const auto* fact = PullFact(c.evidence, container, {FactKind::kPullFailed});
  if (!error.empty()) return PullCause(image, error, patterns);
  if (fact != nullptr) return Citing(fact, PullCause(image, fact->text, patterns));
  auto finding = Tentative(Found(Cause::kImagePullFailed, image,
                                 "Image {} cannot be pulled ({}), and no Event at hand gives the error",
                                 image, container.waiting_reason()));
  finding.source = RegistryHost(image);
  return finding;
}

void AddPullSecrets(const PodInput& c, Finding& finding) {
  const auto& secrets = c.pod.spec.pull_secrets;
  const auto* missing = c.evidence.Newest({FactKind::kPullSecretMissing});
  // The Event comes before every attempt for as long as it holds.
  const auto* attempt = c.evidence.Newest({FactKind::kPullFailed});
  if (missing != nullptr && (attempt == nullptr || missing->last + 1min >= attempt->last)) {
    finding.message += fmt::format("; the kubelet did not find pull secret {}", missing->subject);
    finding.evidence.push_back(Describe(*missing));
  } else {
    finding.message += secrets.empty() ? "; the Pod has no imagePullSecrets"
                                       : "; its imagePullSecrets are " + Join(secrets, ", ");
  }
}

Finding WaitingCause(const PodInput& c, const ContainerView& container, const Patterns& patterns) {
  const auto& [reason, message] = *container.status->waiting;
  const auto& image = container.spec->image;
  if (reason == "InvalidImageName")
    return Found(Cause::kInvalidImageName, image, "{} has an invalid image name, \"{}\"", container.Title(),
                 image);
  if (reason == "ErrImageNeverPull") {
    return Found(Cause::kImageNeverPull, image, "Image {} is not on node {}, and imagePullPolicy is Never",
                 image, c.pod.spec.node);
  }
  if (OneOf(reason, {"ErrImagePull", "ImagePullBackOff", "RegistryUnavailable", "SignatureValidationFailed",
                     "ImageInspectError"})) {
    auto finding = FailedPullCause(c, container, patterns);
    if (reason == "RegistryUnavailable" && IsGeneral(finding.cause))
      finding.cause = Cause::kRegistryUnreachable;
    if (finding.cause == Cause::kImageUnauthorized) AddPullSecrets(c, finding);
    return finding;
  }
  if (reason == "CreateContainerConfigError")
    return CreateCause(container.Title(), message, Cause::kInvalidContainerConfig, patterns);
  if (OneOf(reason, {"CreateContainerError", "PreCreateHookError", "PreStartHookError"})) {
    return CreateCause(container.Title(), message, Cause::kContainerCreateFailed, patterns);
  }
  return Found(Cause::kUnknown, "", "{} waits with reason {}{}{}", container.Title(), reason,
               message.empty() ? "" : ": ", Gist(message));
}

// What the newest Event about a container shows it to be held by, while its status shows nothing.
std::optional<Finding> EventCause(const ContainerView& container, const EventFact& fact,
                                  const Patterns& patterns) {
  const auto& image = container.spec->image;
  switch (fact.kind) {
    case FactKind::kPullFailed:
      return PullCause(image, fact.text, patterns);
    case FactKind::kCreateFailed:
      return CreateCause(container.Title(), fact.text, Cause::kContainerCreateFailed, patterns);
    case FactKind::kPulling: {
      auto finding = Tentative(Found(Cause::kImagePullSlow, image, "Image {} is still being pulled", image));
      finding.source = RegistryHost(image);
      return finding;
    }
    case FactKind::kStarted:
      if (!container.spec->post_start) return std::nullopt;
      return Found(Cause::kPostStartHookBlocked, "",
                   "{} has started, but its postStart hook has not returned", container.Title());
    default:
      return std::nullopt;
  }
}

const EventFact* NewestStep(const Evidence& evidence, const ContainerView& container) {
  const auto* pull =
      PullFact(evidence, container, {FactKind::kPulling, FactKind::kPulled, FactKind::kPullFailed});
  const auto* start = evidence.Newest({FactKind::kCreateFailed, FactKind::kStarted}, container.name());
  const auto* newest = pull == nullptr || (start != nullptr && start->last >= pull->last) ? start : pull;
  const auto* exit = container.status->LatestExit();
  return newest != nullptr && exit != nullptr && newest->last < exit->finished ? nullptr : newest;
}

}  // namespace

std::optional<Finding> MissingObjectCause(const Match& match, std::string_view user) {
  if (match.subject.empty()) return std::nullopt;
  switch (match.cause) {
    case Cause::kMissingSecret:
      return Found(match.cause, match.subject, "{} needs Secret {}, which does not exist", user,
                   match.subject);
    case Cause::kMissingConfigMap:
      return Found(match.cause, match.subject, "{} needs ConfigMap {}, which does not exist", user,
                   match.subject);
    case Cause::kMissingKey:
      if (match.detail.empty()) return std::nullopt;
      return Found(match.cause, match.subject, "{} needs key {} of {}, which has no such key", user,
                   match.detail, match.subject);
    default:
      return std::nullopt;
  }
}

Finding PullCause(std::string_view image, std::string_view error, const Patterns& patterns) {
  const auto cause = patterns.Classify(Source::kPull, error).cause;
  auto finding =
      Found(cause, std::string(image), "Image {} {}: {}", image, PullTrouble(cause), Gist(PullDetail(error)));
  if (finding.holder == Holder::kRegistry) finding.source = RegistryHost(image);
  return finding;
}

Finding CreateCause(std::string_view title, std::string_view error, Cause general, const Patterns& patterns) {
  const auto match = patterns.Classify(Source::kCreate, error);
  if (auto missing = MissingObjectCause(match, title)) return *std::move(missing);
  // The runtime's own chain of wrappers ends where the reason begins.
  for (const std::string_view lead_in :
       {"Error: ", "OCI runtime create failed: ", "unable to start container process: "}) {
    if (const auto at = error.find(lead_in); at != std::string_view::npos)
      error.remove_prefix(at + lead_in.size());
  }
  const Cause cause = match.cause == Cause::kContainerCreateFailed ? general : match.cause;
  return Found(cause, match.subject, "{} cannot {}: {}", title,
               cause == Cause::kCommandNotRunnable ? "run its command" : "be started", Gist(error));
}

Finding SetupErrorCause(const PodInput& c, const ContainerView& container, const Patterns& patterns) {
  auto finding = At(container, WaitingCause(c, container, patterns));
  finding.evidence.insert(finding.evidence.begin(),
                          fmt::format("{}: waiting, {}: {}", container.Title(), container.waiting_reason(),
                                      container.status->waiting->message));
  return finding;
}

Finding SilentSetupCause(const PodInput& c, const ContainerView& first, const Patterns& patterns) {
  // The kubelet starts app containers in order and writes their status only after the last. So it is
  // held at a failure, or else at the last one that Events mention.
  std::optional<Finding> held;
  for (const auto& container : ContainerViews(c.pod)) {
    if (first.init ? container.spec != first.spec : container.init || container.status->running) continue;
    const auto* fact = NewestStep(c.evidence, container);
    if (fact == nullptr) continue;
    held = EventCause(container, *fact, patterns);
    if (held) held = At(container, Citing(fact, *std::move(held)));
    if (fact->kind == FactKind::kPullFailed || fact->kind == FactKind::kCreateFailed) break;
  }
  if (held) return *std::move(held);
  // A kubelet that restarts mounts every volume again before it goes on, under the old sandbox.
  const auto* newest =
      c.evidence.Newest({FactKind::kMountFailed, FactKind::kPulling, FactKind::kPulled, FactKind::kStarted});
  if (newest != nullptr && newest->kind == FactKind::kMountFailed && newest->last > SandboxTime(c.pod)) {
    if (auto finding = SandboxCause(c.evidence, c.pod, patterns)) return *std::move(finding);
  }
  return Tentative(
      At(first, Found(Cause::kUnknown, "", "{} has not started, and {}", first.Title(),
                      c.evidence.has_events ? "no Event says why"
                                            : "the Events that would say why are not available")));
}

}  // namespace podstall::diagnosis
