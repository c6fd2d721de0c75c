#include <re2/re2.h>

#include "base/text.h"
#include "diagnosis/causes.h"

namespace podstall::diagnosis {
namespace {

// Why the probe of an Unhealthy Event never got as far as the app. See pkg/kubelet/prober/prober.go.
std::optional<std::pair<SpecialCase, std::string>> ProbeObstacle(const std::string& text) {
  // The kubelet's and the runtime's own words. Any other output is the container's, and is not quoted.
  static const LazyRE2 kNotRun{
      R"(^\w+ probe (?:errored|failed: (?:OCI runtime exec failed|rpc error: |time="\S+ level=error)))"};
  static const LazyRE2 kPort{
      R"re((?:strconv\.Atoi: parsing|port) "([\w-]+)"(?:: invalid syntax| not found))re"};
  static const LazyRE2 kCommand{R"((?:exec: |executable file |executable )[\\"`]+([\w./+-]+)[\\"`])"};
  static const LazyRE2 kMissing{R"((?i)not found in \$?PATH|no such file or directory)"};
  static const LazyRE2 kUnusable{R"((?i)permission denied|exec format error|is a directory|not executable)"};
  static const LazyRE2 kShell{
      R"(^\w+ probe failed: \S*sh: (?:(?:line )?\d+: )?(?:exec: )?\S+: (?:command )?not found)"};
  if (RE2::PartialMatch(text, *kShell))
    return {{SpecialCase::kProbeCommand, "a command that it calls is not in the image"}};
  if (!RE2::PartialMatch(text, *kNotRun)) return std::nullopt;
  std::string name;
  if (RE2::PartialMatch(text, *kPort, &name))
    return {{SpecialCase::kProbePort, "the container has no port named " + name}};
  // The runtime's own files can be missing too.
  const bool named = RE2::PartialMatch(text, *kCommand, &name);
  if (!named && !Contains(text, "open executable") && !Contains(text, "exec format error"))
    return std::nullopt;
  const auto command = named ? "its command " + name : std::string("its command");
  if (RE2::PartialMatch(text, *kMissing))
    return {{SpecialCase::kProbeCommand, command + " is not found in the image"}};
  if (RE2::PartialMatch(text, *kUnusable))
    return {{SpecialCase::kProbeCommand, command + " is not executable"}};
  return std::nullopt;
}

}  // namespace

void NoteProbeThatCannotRun(const PodInput& c, Finding& finding) {
  const auto* status = c.pod.FindStatus(finding.container);
  if (finding.holder != Holder::kProbe || status == nullptr) return;
  const auto kind = finding.cause == Cause::kStartupProbeFailing     ? FactKind::kStartupFailed
                    : finding.cause == Cause::kReadinessProbeFailing ? FactKind::kReadinessFailed
                                                                     : FactKind::kLivenessFailed;
  const auto* failure = c.evidence.Newest({kind}, finding.container);
  // An earlier run may have had another image.
  if (failure == nullptr || (kind == FactKind::kReadinessFailed && failure->last < status->Started())) return;
  const auto obstacle = ProbeObstacle(failure->text);
  if (!obstacle) return;
  finding.message.erase(std::min(finding.message.find("; it has no startup probe"), finding.message.size()));
  finding.message += "; the probe cannot run, because " + obstacle->second;
  finding.special = obstacle->first;
  finding.has_log = finding.previous_log = false;
}

}  // namespace podstall::diagnosis
