#include "state/shorten.h"

#include <re2/re2.h>

#include <array>
#include <set>
#include <vector>

#include "base/mask.h"
#include "base/text.h"

namespace podstall::state {
namespace {

constexpr std::string_view kCut = "... ";

struct Padding {
  std::string_view cue;  // Spares other texts the expression.
  LazyRE2 match;
  const char* rewrite = "";
};

bool StatesFault(std::string_view clause) {
  static const LazyRE2 kFault{
      R"((?i)\b(?:forbidden|invalid|denied|unauthorized|refused|must|required|cannot|can't|unsupported|)"
      R"(not (?:be )?(?:found|allowed|permitted|supported|exist)|no (?:such|space|route|more|free|available)|)"
      R"(failed to find|exceed(?:s|ed)|exhausted|insufficient|timed out|timeout|expired|mismatch|missing|)"
      R"(too (?:low|many|large)|already|busy|x509)(?:[ :,;.]|$))"};
  return RE2::PartialMatch({clause.data(), clause.size()}, *kFault);
}

// Keeps both ends of printable text.
std::string CutMiddle(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  auto tail = text.substr(text.size() - max_bytes / 2);
  while (!tail.empty() && (tail.front() & 0xC0) == 0x80) tail.remove_prefix(1);  // Part of a character.
  return Printable(text, max_bytes - tail.size()).append(tail);
}

// A text in clauses, of which as many are kept as fit.
class Excerpt {
 public:
  Excerpt(std::string_view text, size_t max_bytes) : max_bytes_(max_bytes) {
    for (size_t start = 0, end = 1; start < text.size(); ++end) {
      const bool ends = end - start > 2 && text[end - 1] == ' ' && Contains(":,;.", text.substr(end - 2, 1));
      if (!ends && end < text.size()) continue;
      clauses_.push_back(CutMiddle(text.substr(start, end - start), max_bytes / 3));
      start = end;
    }
    kept_.resize(clauses_.size());
  }

  [[nodiscard]] std::string Choose() {
    const size_t count = clauses_.size();
    // The start says what was tried, and a wrapped error ends in its cause.
    Keep(count - 1);
    size_t head = 0;
    while (Keep(head, head == 0 ? max_bytes_ : max_bytes_ / 3)) ++head;
    std::set<std::string_view> stated;
    for (size_t i = 0; i < count; ++i) {
      if (!StatesFault(clauses_[i]) || !stated.insert(clauses_[i]).second || !Keep(i)) continue;
      Keep(i - 1);  // It names the field or object.
      Keep(i + 1);
    }
    for (size_t i = count - 1; Keep(i);) --i;
    while (Keep(head)) ++head;

    std::string text;
    for (size_t i = 0; i < count; ++i) {
      if (kept_[i]) {
        text += clauses_[i];
      } else if (!IsCut(i - 1)) {
        text += kCut;
      }
    }
    return text;
  }

 private:
  [[nodiscard]] bool IsCut(size_t index) const { return index < kept_.size() && !kept_[index]; }

  bool Keep(size_t index) { return Keep(index, max_bytes_); }

  // False if there is no such clause, or no room for it.
  bool Keep(size_t index, size_t room) {
    if (!IsCut(index)) return index < kept_.size();
    // The cut that it lies in gives way to one on each side that still has any.
    const size_t size = size_ - kCut.size() + clauses_[index].size() + (IsCut(index - 1) ? kCut.size() : 0) +
                        (IsCut(index + 1) ? kCut.size() : 0);
    if (size > room) return false;
    size_ = size;
    kept_[index] = true;
    return true;
  }

  size_t max_bytes_;
  size_t size_ = kCut.size();
  std::vector<std::string> clauses_;
  std::vector<bool> kept_;
};

}  // namespace

std::string WithoutPadding(std::string text) {
  static const std::array<Padding, 9> kPadding{{
      // OpenShift lists every security context constraint. If the Pod may use none, one of them stays.
      {"not usable by", {R"(provider \S+ Forbidden: not usable by user or serviceaccount, )"}},
      {"not usable by", {R"(, provider \S+ Forbidden: not usable by user or serviceaccount)"}},
      // Multus prints the request before its error, and its configuration after it.
      {" ERRORED: ", {R"('?(?:&\{)?ContainerID:.* ERRORED: )"}},
      {"StdinData: {", {R"([ ':]*StdinData: \{.*)"}},
      {"goroutine ", {R"( goroutine \d+ \[running\]:.*)"}},
      {"</", {R"((?is)<(?:style|script|svg)\b.*?</(?:style|script|svg)>)"}},
      // The query of a layer's URL is mostly its signature.
      {"://", {R"((https?://[^ "?]+\?)[^ "]{120,}[^ ":,])"}, R"(\1...)"},
      {"unattached volumes=[", {R"(, unattached volumes=\[[^\]]*\])"}},
      {", failed to process volumes=[]", {R"(, failed to process volumes=\[\])"}},
  }};
  for (const auto& [cue, match, rewrite] : kPadding) {
    if (Contains(text, cue)) RE2::GlobalReplace(&text, *match, rewrite);
  }
  return text;
}

std::string Shortened(std::string_view text, size_t max_bytes) {
  std::string printable = Printable(text);
  // A cut could part a password from what shows it to be one.
  if (printable.size() > max_bytes) printable = WithoutPadding(Masked(printable));
  return printable.size() > max_bytes ? Excerpt(printable, max_bytes).Choose() : printable;
}

}  // namespace podstall::state
