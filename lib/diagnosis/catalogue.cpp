#include "diagnosis/catalogue.h"

#include <re2/re2.h>

#include <utility>

#include "base/mask.h"
#include "base/text.h"
#include "diagnosis/patterns.h"
#include "diagnosis/plugins.h"
#include "state/shorten.h"

namespace podstall::diagnosis {
namespace {

// With the cause before it, this fits the 1024 bytes of an Event's message.
constexpr size_t kMaxMessage = 900;
constexpr size_t kMaxBeforeHint = 640;
constexpr size_t kMaxWithVerdict = 890;

constexpr size_t kMaxSeen = 300;
constexpr size_t kMaxName = 253;
constexpr size_t kMaxSubject = 512;
constexpr size_t kMaxEvidence = 2000;

// Also takes the detail from a quote that fits.
bool Shows(Finding& finding, const SubcauseRow& row) {
  if (row.sign.exit_code) return row.sign.exit_code == finding.facts.exit_code;
  for (const auto& phrase : finding.phrases) {
    if (!row.fix.empty() && RowOf(phrase.row).name == row.name) return true;
    for (const auto& [text, quoted, seen] : phrase.values) {
      if (!quoted || row.sign.pattern.empty()) continue;
      const RE2& pattern = Compiled(row.sign.pattern);
      if (!RE2::PartialMatch(text, pattern)) continue;
      if (pattern.NumberOfCapturingGroups() > 0)
        RE2::PartialMatch(Masked(text), pattern, &finding.facts.detail);
      return true;
    }
  }
  return false;
}

// Moves what only the user may see into the phrases' text. Returns whether there was any.
bool Reveal(std::vector<Phrase>& phrases) {
  bool any = false;
  for (auto& phrase : phrases) {
    for (auto& value : phrase.values) {
      if (value.seen.empty()) continue;
      value.text = state::Shortened(value.seen.For(Audience::kStore), kMaxSeen);
      any = true;
    }
  }
  return any;
}

std::string Ended(const std::string& sentence, size_t max_bytes) {
  auto ended = state::Shortened(Masked(sentence), max_bytes - 1);
  return ended.ends_with('.') || ended.ends_with('?') || ended.ends_with('!') ? ended : ended + '.';
}

std::string SentenceOf(const Finding& finding) {
  std::string sentence;
  for (const auto& phrase : finding.phrases) {
    const auto text = TextOf(phrase, finding);
    const unsigned flags = RowOf(phrase.row).flags;
    if ((flags & kHint) != 0) sentence = state::Shortened(Masked(sentence), kMaxBeforeHint);
    if ((flags & kVerdict) != 0) sentence = Printable(sentence, kMaxWithVerdict - text.size());
    sentence += text;
  }
  return sentence;
}

}  // namespace

Filled Fill(std::string_view text, absl::FunctionRef<std::string_view(std::string_view)> value_of,
            std::string_view marks) {
  Filled filled;
  size_t part = 0;  // Where the last part began.
  bool complete_before = true;
  const auto first_mark = [&] {
    return static_cast<size_t>(std::ranges::find_first_of(text, marks) - text.begin());
  };
  for (size_t at = 0; (at = first_mark()) < text.size(); text.remove_prefix(at + 1)) {
    filled.text += text.substr(0, at);
    if (text[at] == '[') {
      part = filled.text.size();
      complete_before = std::exchange(filled.complete, true);
    } else if (text[at] == ']') {
      if (!std::exchange(filled.complete, complete_before)) filled.text.resize(part);
    } else {
      const size_t open = std::exchange(at, text.find_first_of("}>", at));
      const auto value = value_of(text.substr(open, at - open));
      filled.complete = filled.complete && !value.empty();
      filled.text += value;
    }
  }
  filled.text += text;
  return filled;
}

std::string TextOf(const Phrase& phrase, const Finding& finding) {
  size_t next = 0;
  const auto value_of = [&](std::string_view name) -> std::string_view {
    if (name.starts_with('{')) return phrase.values.at(next++).text;
    if (name == "<subject") return finding.subject;
    return name == "<near" ? finding.facts.near_miss : finding.facts.detail;
  };
  return Fill(RowOf(phrase.row).sign.sentence, value_of).text;
}

bool HasPhrase(const Finding& finding, Subcause row) {
  return std::ranges::count(finding.phrases, row, &Phrase::row) > 0;
}

void Classify(Finding& finding, const model::Pod* pod) {
  for (size_t i = 0; i < kSubcauseRowCount && finding.subcause == Subcause::kNone; ++i) {
    const auto& row = SubcauseRowAt(i);
    if (row.cause == finding.cause && row.name != Name(row.cause) && Shows(finding, row))
      finding.subcause = FindSubcause(row.name);
  }
  if (finding.facts.plugin == Plugin::kNone) NotePlugin(finding, pod);
}

Finding Finish(Finding finding, const model::Pod* pod) {
  Classify(finding, pod);
  if (!finding.phrases.empty()) finding.message = SentenceOf(finding);
  finding.message = Ended(finding.message, kMaxMessage);
  Finding full{.subject = finding.subject, .facts = finding.facts};
  if (!finding.quote.empty()) full.phrases = finding.phrases;
  finding.full_message = Reveal(full.phrases) ? Ended(SentenceOf(full), kMaxMessage + kMaxSeen) : "";
  for (auto& phrase : finding.phrases) {
    for (auto& value : phrase.values) value.seen = Untrusted();
  }
  finding.container = Printable(finding.container, kMaxName);
  finding.subject = Printable(Masked(finding.subject), kMaxSubject);
  if (finding.holder == Holder::kNode && finding.cause != Cause::kEvictionLoop)
    finding.source = finding.subject;
  finding.source = finding.holder == Holder::kNetwork ? "cluster" : Printable(finding.source, kMaxName);
  for (auto& line : finding.evidence)
    line = state::Shortened(Masked(line.For(Audience::kStore)), kMaxEvidence);
  return finding;
}

}  // namespace podstall::diagnosis
