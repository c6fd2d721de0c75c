#include "model/redaction.h"

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>
#include <absl/hash/hash.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <bitset>

#include "base/harmless.h"
#include "base/mask.h"
#include "base/text.h"

namespace podstall::model {
namespace {

using Runs = std::span<const std::string_view>;

// This many words in a row are a quote, and no chance.
constexpr size_t kQuotedWords = 4;
// Shorter runs are no word, and no secret either, as the end of a Pod's name.
constexpr size_t kShortestRandom = 7;
// How much of a secret a policy may show before it cuts it short.
constexpr size_t kShortestStart = 3, kLongestStart = 32;
// In a longer output, a piece counts as found by its hash alone, so that the search stays linear.
constexpr size_t kLongestSearched = 4096;

// What a runtime says of a command or a variable that it cannot use.
const LazyRE2 kReason{
    R"((?i)(executable file not found in \$PATH|not found in \$PATH|no such file or directory|permission denied|)"
    R"(exec format error|(?:is|not) a directory|not executable|(?:file name|argument list) too long|)"
    R"(invalid argument|operation not permitted|read-only file system|contains nul\w*(?: byte)?))",
    RE2::Latin1};

// Where a container's spec has text.
enum class Origin : uint8_t { kCommand, kVariable, kHandler, kAnnotation };

using Wanted = absl::FunctionRef<bool(std::span<const std::string> words)>;

bool AnyText(std::span<const std::string> /*words*/) { return true; }

// Calls `visit` with the origin of each wanted text, its words or its value, and what may be shown of it.
void ForEachText(const PodDetails& details, auto visit, Wanted wanted = AnyText) {
  const auto offer_value = [&](Origin origin, std::string_view name, const std::string& value) {
    if (wanted(std::span(&value, 1))) visit(origin, std::span(&value, 1), HarmlessValue(name, value));
  };
  const auto offer_command = [&](Origin origin, std::span<const std::string> words) {
    if (wanted(words)) visit(origin, words, HarmlessCommand(words));
  };
  for (const auto& [key, value] : details.annotations) offer_value(Origin::kAnnotation, key, value);
  for (const auto& container : details.containers) {
    auto words = container.command.For(Audience::kStore);
    std::ranges::copy(container.args.For(Audience::kStore), std::back_inserter(words));
    offer_command(Origin::kCommand, words);
    for (const auto& variable : container.env)
      offer_value(Origin::kVariable, variable.name, variable.value.For(Audience::kStore));
    for (const auto* handler : {&container.readiness.command, &container.startup.command,
                                &container.liveness.command, &container.hook_commands})
      offer_command(Origin::kHandler, handler->For(Audience::kStore));
    for (const auto& [name, value] : container.http_headers.For(Audience::kStore)) {
      visit(Origin::kHandler, std::span(&value, 1),
            IsPublicHeader(name) ? Harmless{value} : Harmless{.hidden = {{value, /*named=*/true}}});
    }
  }
}

bool IsRandom(std::string_view run) { return run.size() >= kShortestRandom && !IsWord(run); }

// Such as python3 or nvidia0, as a program or in a path.
bool IsVersionedName(std::string_view text, std::string_view run) {
  static const LazyRE2 kVersioned{R"([a-z]{1,12}\d{1,2})"};
  const auto before = text.substr(0, static_cast<size_t>(run.data() - text.data()));
  return (before.ends_with('/') || before.ends_with("exec: \"") || before.ends_with("file `")) &&
         RE2::FullMatch({run.data(), run.size()}, *kVersioned);
}

// An error may have these without quoting anything.
bool IsCommonValue(std::string_view value) {
  static const LazyRE2 kCommon{
      R"((?i).{0,3}|\d{1,5}|/.*|true|false|none|info|debug|warn(?:ing)?|error|(?:en|dis)abled|default)"};
  return RE2::FullMatch({value.data(), value.size()}, *kCommon);
}

// Finds where a text quotes a spec. It compares runs of letters and digits, which escaping leaves as they
// are.
class QuoteFinder {
 public:
  explicit QuoteFinder(const PodDetails* details) {
    if (details == nullptr) return;
    for (const auto& container : details->containers) {
      Confirm(container.name);
      Confirm(container.image);
    }
    ForEachText(*details, [&](Origin origin, auto /*words*/, const Harmless& shown) {
      if (origin != Origin::kVariable) Confirm(shown.text);
    });
    ForEachText(*details, [&](Origin origin, std::span<const std::string> words, const Harmless& shown) {
      const auto whole = Join(words, " ");
      // What may be shown to who can read the spec is not for everyone, so a variable's value always goes.
      if (origin == Origin::kVariable && !IsCommonValue(whole)) AddQuote(whole);
      if (shown.hidden.empty()) return;
      AddRows(RunsOf(whole), passages_);
      for (const auto& [text, named] : shown.hidden) {
        const auto runs = RunsOf(text);
        // A script's own words, such as "failed", are no quote.
        const bool apart = named || std::ranges::count(words, text) > 0;
        if (apart || !std::ranges::all_of(runs, IsWord)) AddQuote(text);
        if (!named || runs.empty()) continue;
        AddQuote("p" + text);  // As in -pPASSWORD.
        for (size_t size = kShortestStart; size < std::min(runs.front().size(), kLongestStart); ++size)
          starts_.insert(absl::HashOf(runs.front().substr(0, size)));
      }
    });
  }

  // Also masks what looks random, since a value may have come from a Secret or a webhook.
  [[nodiscard]] std::string Redacted(std::string_view text) const {
    const auto runs = RunsOf(text);
    std::vector<bool> hidden(runs.size());
    for (size_t i = 0; i < runs.size(); ++i) {
      const bool cut_short = std::string_view(runs[i].end(), text.end()).starts_with("...");
      if (cut_short && starts_.contains(absl::HashOf(runs[i]))) hidden[i] = true;
      if (IsRandom(runs[i]) && !IsVersionedName(text, runs[i]) && !IsConfirmed(runs[i])) hidden[i] = true;
      for (size_t count = 1; count <= std::min(kQuotedWords, runs.size() - i); ++count) {
        const size_t hash = Hash({&runs[i], count});
        const bool quote = quotes_.contains(hash);
        if (!quote && !passages_.contains(hash)) continue;
        for (size_t at = i; at < i + count; ++at) hidden[at] = hidden[at] || quote || !IsConfirmed(runs[at]);
      }
    }
    // A script may print "permission denied" too, but a reason decides the cause. The rest only looks random.
    static const LazyRE2 kPublic{R"((/pods/[0-9a-f-]{36}|\d{12}\.dkr\.ecr|sha256:[0-9a-f]{64}))",
                                 RE2::Latin1};
    for (const RE2* kept : {kReason.get(), kPublic.get()}) {
      re2::StringPiece rest(text.data(), text.size());
      size_t next = 0;
      for (re2::StringPiece found; RE2::FindAndConsume(&rest, *kept, &found);) {
        for (; next < runs.size() && runs[next].data() < found.end(); ++next)
          hidden[next] = hidden[next] && runs[next].data() < found.data();
      }
    }
    std::vector<std::string_view> parts;
    for (size_t i = 0; i < runs.size(); ++i) {
      if (!hidden[i]) continue;
      const bool joined = i > 0 && hidden[i - 1] && !Contains({runs[i - 1].end(), runs[i].begin()}, "]");
      parts.emplace_back(joined ? runs[i - 1].data() : runs[i].data(), runs[i].end());
    }
    return Masked(MaskParts(text, std::move(parts)));
  }

 private:
  static size_t Hash(Runs runs) {
    size_t hash = 0;
    for (const auto run : runs) hash = absl::HashOf(hash, run);
    return hash;
  }

  static void AddRows(Runs runs, absl::flat_hash_set<size_t>& hashes) {
    for (size_t i = 0; i + kQuotedWords <= runs.size(); ++i)
      hashes.insert(Hash(runs.subspan(i, kQuotedWords)));
  }

  [[nodiscard]] bool IsConfirmed(std::string_view run) const {
    return confirmed_.contains(absl::HashOf(run));
  }

  void Confirm(std::string_view text) {
    for (const auto run : RunsOf(text)) confirmed_.insert(absl::HashOf(run));
  }

  void AddQuote(std::string_view text) {
    const auto runs = RunsOf(text);
    if (std::ranges::all_of(runs, [&](auto run) { return IsConfirmed(run); })) return;
    if (runs.size() < kQuotedWords) quotes_.insert(Hash(runs));
    AddRows(runs, quotes_);
  }

  absl::flat_hash_set<size_t> quotes_;     // Rows of runs that are masked whole.
  absl::flat_hash_set<size_t> passages_;   // Rows of a command line, of which the confirmed runs stay.
  absl::flat_hash_set<size_t> starts_;     // The beginnings of secrets.
  absl::flat_hash_set<size_t> confirmed_;  // Runs of names, images and the harmless parts of command lines.
};

// The last reason in `text`, after a colon.
std::string ReasonIn(re2::StringPiece text) {
  std::string reason;
  for (std::string found; RE2::FindAndConsume(&text, *kReason, &found);) {
    if (!Contains(reason, "$PATH")) reason = found;  // crun adds "No such file or directory" to that.
  }
  if (reason.starts_with("not found")) reason.insert(0, "executable file ");
  return reason.empty() ? "" : ": " + reason;
}

// The kubelet expands $(NAME) in a command, also to a Secret's value.
bool ExpandsProgram(const PodDetails* details) {
  return details != nullptr &&
         std::ranges::any_of(details->containers, [](const ContainerDetails& container) {
           const auto& words =
               (container.command.empty() ? container.args : container.command).For(Audience::kStore);
           return !words.empty() && Contains(words.front().substr(0, words.front().find(' ')), "$(");
         });
}

// A runtime that is given a whole command line as the program repeats it, quoted in its own way, and perhaps
// twice or cut short. So such an error is written anew, as runc would word it. Empty for any other error.
std::optional<std::string> WithoutCommandLine(std::string_view error, const PodDetails* details) {
  static const LazyRE2 kProgram{
      R"((?s)(?:(?:exec: |executable(?: file)? |exec container process (?:\([^)]*\) )?)(\\*["`])|)"
      R"((?:^|: )exec /|CreateProcess )([^\s"`\\]*)(.*))",
      RE2::Latin1};
  std::string quote;
  re2::StringPiece word;
  re2::StringPiece rest;
  if (!RE2::PartialMatch({error.data(), error.size()}, *kProgram, &quote, &word, &rest)) return std::nullopt;
  std::string program(word);
  bool alone = rest.starts_with(quote);
  if (quote.empty()) {
    alone = program.ends_with(':');
    if (alone) program.pop_back();
    if (*(word.data() - 1) == '/') program.insert(0, "/");
  }
  const auto shown = ExpandsProgram(details) ? std::string(kMask) : HarmlessCommand({&program, 1}).text;
  if (alone && shown == program) return std::nullopt;
  return fmt::format(R"(exec: "{}{}"{})", shown, alone || shown.ends_with(kMask) ? "" : " ***",
                     ReasonIn(rest));
}

// A value that the runtime rejects may come from a Secret and hold anything, so all after its name goes.
std::string WithoutVariable(std::string_view error) {
  static const LazyRE2 kVariable{
      R"((?s)^(.*?(?:(?i:environment variable|setenv|putenv|\benv\b)[^=]*|\b[A-Z][A-Z0-9_]+)=)(.*))",
      RE2::Latin1};
  std::string kept;
  re2::StringPiece rest;
  if (!RE2::PartialMatch({error.data(), error.size()}, *kVariable, &kept, &rest)) return std::string(error);
  return kept + std::string(kMask) + ReasonIn(rest);
}

std::vector<std::string> SecretsAmong(const Pod& pod, Wanted wanted) {
  std::vector<std::string> secrets;
  const auto add = [&](Origin origin, std::span<const std::string> words, const Harmless& shown) {
    std::ranges::move(SecretsIn(Join(words, " ")), std::back_inserter(secrets));
    for (const auto& [text, named] : shown.hidden) {
      static const LazyRE2 kStrong{R"(\S*[!#%^&*]\S*)"};
      if (named || (origin == Origin::kVariable && RE2::FullMatch(text, *kStrong))) secrets.push_back(text);
      // Scripts are full of what they print and of names such as psycopg2, which a log should keep.
      static const LazyRE2 kWord{R"(([^\s"'=&?:,;()]+))", RE2::Latin1};
      static const LazyRE2 kName{R"([A-Za-z][a-z]+\d{0,2})"};
      re2::StringPiece rest(text);
      for (std::string word; RE2::FindAndConsume(&rest, *kWord, &word);) {
        const auto runs = RunsOf(word);
        const bool random = std::ranges::any_of(runs, [&](std::string_view run) {
          return IsRandom(run) && (origin != Origin::kCommand || !RE2::FullMatch(std::string(run), *kName));
        });
        const bool odd = origin == Origin::kHandler && runs.size() > 1 && !Contains("/$-", word.substr(0, 1));
        if (random || odd || (named && word.size() >= kShortestRandom)) secrets.push_back(word);
      }
    }
  };
  if (pod.details != nullptr) ForEachText(*pod.details, add, wanted);
  for (const auto* containers : {&pod.spec.init_containers, &pod.spec.containers}) {
    for (const auto& container : *containers) {
      for (const auto* probe : {&container.startup, &container.readiness, &container.liveness}) {
        if (!*probe) continue;
        auto shown = HarmlessPath((*probe)->path);
        for (auto& part : shown.hidden) part.named = true;
        add(Origin::kHandler, {}, shown);
      }
    }
  }
  if (secrets.empty()) return secrets;
  // To mask a password such as "postgres" in the name of its own image or host would only give it away.
  std::string open;
  if (pod.details != nullptr)
    ForEachText(*pod.details, [&](Origin, auto, const Harmless& shown) { open += " " + shown.text; });
  for (const auto& container : pod.spec.containers) open += " " + container.image;
  const auto runs = RunsOf(open);
  const absl::flat_hash_set<std::string_view> words(runs.begin(), runs.end());
  std::erase_if(secrets, [&](const std::string& secret) { return words.contains(secret); });
  return secrets;
}

// Whether `holds` for any six bytes in a row, and their hash. MaskedOutput passes over a shorter secret.
bool AnyPiece(std::string_view text, auto holds) {
  constexpr size_t kPiece = 6;
  constexpr uint64_t kMixer = 0x9E3779B97F4A7C15;
  uint64_t window = 0;
  for (size_t end = 1; end <= text.size(); ++end) {
    window = window << 8 | uint64_t{static_cast<uint8_t>(text[end - 1])} << (64 - 8 * kPiece);
    if (end >= kPiece && holds({text.data() + end - kPiece, kPiece}, (window >> 16) * kMixer >> 48))
      return true;
  }
  return false;
}

}  // namespace

std::string RedactedRuntimeError(std::string_view error, const PodDetails* details) {
  // These name only objects. A password may well be the same word as one of those.
  static const LazyRE2 kKubelets{
      R"((?:Error: )?(?:(?:secret|configmap)s? "[\w.-]+" not found|)"
      R"(couldn't find key [\w.-]+ in (?:Secret|ConfigMap) [\w./-]+|)"
      R"(container(?: has runAsNonRoot|'s runAsUser breaks non-root policy) .*|)"
      R"(failed to (?:prepare subPath|create subPath directory) for volumeMount "[\w-]+" of container "[\w-]+"))"};
  if (RE2::FullMatch({error.data(), error.size()}, *kKubelets)) return std::string(error);
  const auto rewritten = WithoutCommandLine(error, details);
  return QuoteFinder(details).Redacted(rewritten ? *rewritten : WithoutVariable(error));
}

std::string RedactedRefusal(std::string_view refusal, const PodDetails* details) {
  // Kubernetes' own words, which name objects and amounts, up to where another's words or a value may begin.
  static const LazyRE2 kOwnWords{
      R"(^(?:Error creating(?: job)?: |[Cc]reate (?:Pod|Claim) [\w .-]+ failed error: |)"
      R"(Failed to create new replica set "?[\w.-]*"?: )?)"
      R"((?:[\w.]+ "[\w.-]*" is (?:forbidden|invalid): )?(?:)"
      R"(admission webhook "[\w.-]+" denied the request:? ?|)"
      R"((?:ValidatingAdmissionPolicy|policy) '[\w.-]+'(?: with binding '[\w.-]+')? denied request: |)"
      R"((?:Internal error occurred: )?failed calling (?:admission )?webhook "[\w.-]+": )"
      R"((?:failed to call webhook: )?(?:Post "?https://[\w.:-]+[\w/-]*(?:\?timeout=\w+)?"?: .*)?|)"
      R"((?:(?:exceeded|failed) quota: |status unknown for quota|insufficient quota to |violates PodSecurity "|)"
      R"(error looking up service account |no PriorityClass with name |pod rejected: RuntimeClass "|)"
      R"(\[?(?:m(?:ax|in)imum \S+ usage|\S+ max limit to request ratio) per |)"
      R"(unable to validate against any security context constraint).*)?)"};
  static const LazyRE2 kAssigned{R"(\b([A-Z][A-Z0-9_]+ ?= ?\\?["']?)[^\s"'\\]+)", RE2::Latin1};
  re2::StringPiece rest(refusal.data(), refusal.size());
  RE2::Consume(&rest, *kOwnWords);
  std::string own(refusal.substr(0, refusal.size() - rest.size()));
  if (rest.empty()) return own;
  if (details == nullptr) return own + std::string(kMask);
  auto redacted = QuoteFinder(details).Redacted({rest.data(), rest.size()});
  RE2::GlobalReplace(&redacted, *kAssigned, R"(\1***)");
  return own + redacted;
}

void Redact(Pod& pod) {
  const auto redact = [&](std::string& error) { error = RedactedRuntimeError(error, pod.details.get()); };
  for (auto* statuses : {&pod.status.init_containers, &pod.status.containers}) {
    for (auto& status : *statuses) {
      for (auto* exit : {&status.terminated, &status.last}) {
        if (*exit && (*exit)->NeverStarted()) redact((*exit)->message.For(Audience::kStore));
      }
      if (!status.waiting || status.waiting->message.empty()) continue;
      auto& [reason, message] = *status.waiting;
      if (reason == "PostStartHookError") {
        message.clear();  // It has the hook's command and its output.
      } else if (!Contains(reason, "Image") &&
                 !OneOf(reason, {"CrashLoopBackOff", "RegistryUnavailable", "SignatureValidationFailed"})) {
        redact(message);
      }
    }
  }
}

void Redact(Workload& workload) {
  for (auto& condition : workload.conditions) {
    if (condition.IsRefusal()) condition.message = RedactedRefusal(condition.message, workload.details.get());
  }
}

std::vector<std::string> SecretsOf(const Pod& pod) { return SecretsAmong(pod, AnyText); }

std::vector<std::string> SecretsOf(const Pod& pod, std::string_view output) {
  std::bitset<UINT16_MAX + 1> hashes;
  AnyPiece(output, [&](std::string_view /*piece*/, uint16_t hash) {
    hashes.set(hash);
    return false;
  });
  const auto is_in_output = [&](std::string_view piece, uint16_t hash) {
    return hashes.test(hash) && (output.size() > kLongestSearched || Contains(output, piece));
  };
  return SecretsAmong(
      pod, [&](std::span<const std::string> words) { return AnyPiece(Join(words, " "), is_in_output); });
}

}  // namespace podstall::model
