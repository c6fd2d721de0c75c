#include "revisions/likelihood.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/text.h"

namespace podstall::revisions {
namespace {

using diagnosis::Cause;
using diagnosis::Holder;
using Words = std::set<std::string_view>;

// The fields that can have this cause, the likeliest first.
std::vector<std::string_view> Suspects(const diagnosis::Finding& finding) {
  switch (finding.cause) {
    case Cause::kQuotaExceeded:
    case Cause::kInsufficientResources:
      return {"resources", "nodeSelector", "affinity", "priorityClassName"};
    case Cause::kOOMKilled:
      return {"memory", "resources", "env", "args", "command", "image"};
    case Cause::kPodSecurityDenied:
    case Cause::kSecurityContextDenied:
      return {"securityContext", "hostNetwork", "hostPID", "hostPath", "volumes", "image"};
    case Cause::kHostPortConflict:
      return {"ports", "hostNetwork"};
    case Cause::kImageUnauthorized:
      return {"imagePullSecrets", "image", "serviceAccountName"};
    case Cause::kInvalidImageName:
    case Cause::kImageNeverPull:
      return {"image", "imagePullPolicy"};
    case Cause::kCommandNotRunnable:
    case Cause::kExitsImmediately:
      return {"command", "args", "image", "workingDir", "volumeMounts", "env"};
    case Cause::kPostStartHookBlocked:
    case Cause::kPostStartHookFailed:
      return {"lifecycle", "image", "env"};
    case Cause::kStartupProbeFailing:
      return {"startupProbe", "ports", "env", "args", "command", "image", "envFrom", "resources"};
    case Cause::kReadinessProbeFailing:
      return {"readinessProbe", "ports", "env", "args", "command", "image", "envFrom", "resources"};
    case Cause::kKilledByLivenessProbe:
      return {"livenessProbe", "startupProbe", "ports", "env", "args", "command", "image", "resources"};
    default:
      break;
  }
  switch (finding.holder) {
    case Holder::kAdmission:
      return {"serviceAccountName",
              "priorityClassName",
              "runtimeClassName",
              "resources",
              "securityContext",
              "image",
              "metadata"};
    case Holder::kGate:
      return {"schedulingGates", "readinessGates"};
    case Holder::kScheduler:
      return {"nodeSelector",  "affinity",       "tolerations", "topologySpreadConstraints",
              "schedulerName", "resourceClaims", "resources"};
    case Holder::kStorage:
      return {"volumes", "securityContext", "nodeSelector", "affinity"};
    case Holder::kNode:
      return {"nodeName"};
    case Holder::kNetwork:
      return {"hostNetwork", "annotations"};
    case Holder::kRuntime:
      return {"runtimeClassName", "volumeMounts", "securityContext", "resources", "volumes",
              "command",          "image"};
    case Holder::kRegistry:
      return {"image", "imagePullSecrets", "imagePullPolicy"};
    case Holder::kConfig:
      return {"valueFrom", "envFrom", "volumes", "env", "volumeMounts", "securityContext"};
    case Holder::kInitContainer:
    case Holder::kAppContainer:
      return {"command",
              "args",
              "env",
              "image",
              "envFrom",
              "volumeMounts",
              "volumes",
              "securityContext",
              "serviceAccountName",
              "annotations"};
    default:
      return {};
  }
}

// The names in `text`, split at any character but letters, digits and those of `inner`. Each is a
// view of its last occurrence.
Words WordsOf(std::string_view text, std::string_view inner) {
  const auto in_word = [&](char c) {
    return absl::ascii_isalnum(c) || inner.find(c) != std::string_view::npos;
  };
  Words words;
  for (const auto* start = text.begin(); (start = std::find_if(start, text.end(), in_word)) != text.end();) {
    const auto* end = std::find_if_not(start, text.end(), in_word);
    std::string_view word(start, end);
    if (word.ends_with('.')) word.remove_suffix(1);
    words.erase(word);
    words.insert(word);
    start = end;
  }
  return words;
}

// The key that follows `part`: DB_HOST follows ".env[" in containers[api].env[DB_HOST]. Empty if there is
// none.
std::string_view KeyAfter(std::string_view field, std::string_view part) {
  const auto start = field.find(part);
  if (start == std::string_view::npos) return {};
  field.remove_prefix(start + part.size());
  return field.substr(0, field.find(']'));
}

// Where the clues last name the change's variable or its new value. Null if they never do.
const char* LastMention(const Change& change, const Words& clues, const diagnosis::Finding& finding) {
  if (change.field.starts_with("metadata")) return nullptr;  // A version label repeats the image's tag.
  const char* last = nullptr;
  const auto look_for = [&](std::string_view word) {
    const auto clue = clues.find(word);
    if (clue != clues.end() && (last == nullptr || clue->data() > last)) last = clue->data();
  };
  if (const auto variable = KeyAfter(change.field, ".env["); variable.size() > 2) look_for(variable);
  const auto before = WordsOf(change.from, "._-");
  // Scripts and whole objects are full of words that any log has, such as "name".
  const bool prose = Contains(change.to, " ");
  for (const auto word : WordsOf(change.to, "._-")) {
    const bool telling = word == finding.subject ||
                         (word.size() > 2 && (!prose || !std::ranges::all_of(word, absl::ascii_isalpha)));
    if (telling && !before.contains(word)) look_for(word);
  }
  return last;
}

}  // namespace

Fit SortLikeliestFirst(std::vector<Change>& changes, const diagnosis::Finding& finding,
                       std::string_view clues) {
  // A later mention counts for more: a log begins with every setting, and ends with the one at fault.
  std::string text;
  for (const auto& line : finding.evidence) text += line.For(Audience::kRules) + " ";
  text += std::string(clues) + " " + ValuesOf(finding);
  const auto clue_words = WordsOf(text, "._-");
  const auto suspects = Suspects(finding);
  std::vector<std::pair<std::tuple<Fit, bool, bool, ptrdiff_t, ptrdiff_t, bool>, Change>> ranked;
  for (auto& change : changes) {
    const auto container = KeyAfter(change.field, "ontainers[");
    const bool elsewhere = !container.empty() && !finding.container.empty() && container != finding.container;
    // A container that was added or removed brings all its fields with it.
    const bool whole = !container.empty() && !Contains(change.field, "].");
    const auto parts = WordsOf(change.field, "_-");
    const auto suspect =
        std::ranges::find_if(suspects, [&](auto name) { return whole || parts.contains(name); });
    const bool fits = suspect != suspects.end() && !elsewhere;
    const char* mention = LastMention(change, clue_words, finding);
    const auto fit = mention != nullptr ? Fit::kNamed : fits ? Fit::kField : Fit::kNone;
    ranked.emplace_back(std::tuple(fit, fits, !elsewhere, mention != nullptr ? mention - text.data() : 0,
                                   suspects.end() - suspect, !change.field.starts_with("metadata")),
                        std::move(change));
  }
  std::ranges::stable_sort(ranked, [](const auto& a, const auto& b) { return a.first > b.first; });
  std::ranges::transform(ranked, changes.begin(), [](auto& entry) { return std::move(entry.second); });
  return ranked.empty() ? Fit::kNone : std::get<Fit>(ranked.front().first);
}

}  // namespace podstall::revisions
