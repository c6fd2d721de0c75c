#include "custom/conventions.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace podstall::custom {
namespace {

#define FAULT_WORDS                                                                                       \
  "fail(s|ed|ures?|ing)?|err(ors?|ored)?|exception|invalid|unhealthy|rejected|denied|refused|forbidden|"  \
  "unauthori[sz]ed|unauthenticated|unreachable|not ?found|missing|exceed(s|ed)|timed out|aborted|broken|" \
  "fatal|unsupported|not supported|unable|cannot|can't|could ?(not|n'?t)|not allowed|not permitted|"      \
  "insufficient|expired|misconfigured|unschedulable|already exists|incompatible|malformed|\\w*back ?off"

// In the order of Says.
const std::array<LazyRE2, 14> kWordings{{
    {"\\b(" FAULT_WORDS
     "|degraded|stalled|stuck|terminal|(un)?recoverable|timeout|conflict(s|ed)?|crash\\w*|bad|"
     "wrong|fault(ed|y)?|no matching|mismatch|limit reached|violations?|non compliant|not "
     "valid|unresolved|no \\w+ matched)\\b|^(red|fallback)$"},
    {"^(unavailable|not available|offline|down|disconnected|not "
     "connected|inaccessible|unresponsive|lost|dead|"
     "critical|blocked|evicted)$"},
    {"\\b((in ?)?progress(ing)?|pending|wait(ing)?|awaiting|queued|new|init|requested|submitted|rolling|"
     "(creat|updat|upgrad|provision|initiali[sz]|reconcil|deploy|install|start|restart|scal|sync|issu|prepar|"
     "process|"
     "configur|apply|delet|terminat|migrat|restor|resiz|bootstrapp|build|promot|finali[sz]|paus|resum)ing)"
     "\\b"},
    {"ing\\b|\\b(not|no|un)\\b.*\\b(ready|available|complete|completed|synced|started|reconciled|healthy|"
     "deployed|"
     "created|initialized|programmed|installed|established|done|yet)\\b|"
     "\\b(unavailable|unready|unknown|incomplete|outdated|out of|scheduled|started|created|changed|does not "
     "exist)\\b"},
    {"\\b(disabled|skipped|inactive|idle|scaled to zero|not "
     "(enabled|configured|required|requested|applicable|needed))\\b"},
    {"(^|[^t] )(paused|suspended|hibernated|halted|stopped)$"},
    {"^(succeeded|successful|completed?|finished|done)$"},
    {"^(ready|healthy|available|running|active|green|ok|online|bound|deployed|provisioned|established|"
     "accepted|"
     "valid|synced|success|created|installed|reconciled|programmed|admitted|stable|up to date)$"},
    {"^(ready|healthy|succeeded|accepted|admitted|valid|validated|resolved refs)$"},
    {"\\b(ready|available|healthy|synced|synchronized|reconciled|programmed|success|successful|succeeded|"
     "completed?|"
     "deployed|installed|established|applied|provisioned)$"},
    {"\\b(synced|synchronized|reconciled|reconcile success)$"},
    {"(?i)^(failed|error|unable|cannot|could not)[ :]"},
    {"(?i)(^|[\\s(\\[])(" FAULT_WORDS
     "|does ?(not|n't) exist|nodes are available|no such|unexpectedly)([\\s:,;)]|\\.( |$)|$)"},
    {"(?i)^\\W*\\w+ing\\b|\\b(wait(ing)?|in progress|being|yet|pending|not ready|will)\\b"},
}};

#undef FAULT_WORDS

}  // namespace

Holds WhatHolds(std::string_view key) {
  const auto starts = [&](const char* word) {
    return absl::StartsWithIgnoreCase({key.data(), key.size()}, word);
  };
  const auto ends = [&](const char* word) {
    return absl::EndsWithIgnoreCase({key.data(), key.size()}, word);
  };
  if (std::ranges::any_of(std::array{"last", "prev", "desired", "target"}, starts) || ends("history"))
    return Holds::kPast;
  if (OneOf(key, {"ready", "readyToUse", "healthy"})) return Holds::kFlag;
  if (OneOf(key, {"completionTime", "completionTimestamp", "finishedAt", "endTime", "terminationTime"}))
    return Holds::kEndTime;
  if (OneOf(key, {"error", "errors", "errMsg", "errorMsg", "errorMessage", "errorDescription",
                  "failureMessage", "failureReason"}))
    return Holds::kError;
  if (std::ranges::any_of(std::array{"phase", "state", "status", "statuses", "health", "compliant"}, ends))
    return Holds::kPhase;
  return std::ranges::any_of(std::array{"message", "messages", "reason", "description"}, ends)
             ? Holds::kMessage
             : Holds::kOther;
}

std::string WordsOf(std::string_view name) {
  static const LazyRE2 kNoFault{
      R"(\b(no|not|without) (errors?|fail\w*|conflict\w*|degraded|stalled)\b|failing over)"};
  std::string words;
  for (size_t i = 0; i < name.size(); ++i) {
    if (!absl::ascii_isalnum(name[i])) continue;
    const bool before_lower = i + 1 < name.size() && absl::ascii_islower(name[i + 1]);
    if (!words.empty() &&
        (!absl::ascii_isalnum(name[i - 1]) ||
         (absl::ascii_isupper(name[i]) && (before_lower || absl::ascii_islower(name[i - 1])))))
      words += ' ';
    words += absl::ascii_tolower(name[i]);
  }
  RE2::GlobalReplace(&words, *kNoFault, "fine");
  return words;
}

bool Has(Says says, std::string_view text) {
  return RE2::PartialMatch({text.data(), text.size()}, *kWordings.at(static_cast<size_t>(says)));
}

}  // namespace podstall::custom
