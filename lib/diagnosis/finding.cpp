#include "diagnosis/finding.h"

#include <algorithm>

#include "base/mask.h"
#include "base/text.h"
#include "diagnosis/catalogue.h"

namespace podstall::diagnosis {
namespace {

std::vector<Phrase> FaultsOf(const Finding& finding) {
  std::vector<Phrase> faults;
  std::ranges::copy_if(finding.phrases, std::back_inserter(faults),
                       [](const Phrase& phrase) { return (RowOf(phrase.row).flags & kNamesFault) != 0; });
  return faults;
}

// The longest run of a row's own words, by which its clause is known.
std::string_view MarkOf(const SubcauseRow& row) {
  std::string_view longest;
  for (auto rest = row.sign.sentence.substr(0, row.sign.sentence.find('[')); !rest.empty();) {
    const auto words = rest.substr(0, rest.find_first_of("{<"));
    if (words.size() > longest.size()) longest = words;
    rest.remove_prefix(std::min(rest.find_first_of("}>"), rest.size() - 1) + 1);
  }
  return longest;
}

}  // namespace

const Phrase* Finding::SubcausePhrase() const {
  const auto found = std::ranges::find(phrases, subcause, &Phrase::row);
  return found == phrases.end() ? nullptr : &*found;
}

void Finding::Extend(std::string_view before, std::string_view after) {
  message.insert(0, before).append(after);
  if (!full_message.empty()) full_message.For(Audience::kStore).insert(0, before).append(after);
}

void Finding::DropUntrusted() {
  evidence = std::vector<Untrusted>();
  quote = full_message = Untrusted();
}

std::string_view PublicName(Subcause subcause) {
  const auto general = GeneralOf(subcause);
  return general != Subcause::kNone && (RowOf(general).flags & kPublic) != 0 ? RowOf(general).name : "";
}

bool Mentions(std::string_view text, std::string_view name) {
  const auto in_name = [&](size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '-');
  };
  for (size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const size_t end = at + name.size();
    if (!in_name(at - 1) && !in_name(end) && !(text.substr(end).starts_with('.') && in_name(end + 1)))
      return true;
  }
  return false;
}

bool CouldHavePublished(std::string_view published, const Finding& finding) {
  if (published == finding.message) return true;
  // An earlier release may have published what is masked now.
  if (Contains(finding.message, kMask) && !Contains(published, kMask)) return false;
  for (size_t i = 0; i < kSubcauseRowCount; ++i) {
    const auto& row = SubcauseRowAt(i);
    if ((row.flags & kNamesFault) != 0 && Contains(published, MarkOf(row)) &&
        !Contains(finding.message, MarkOf(row)))
      return false;
  }
  const auto has_clause = [&](const Phrase& phrase) {
    const auto text = TextOf(phrase, finding);
    return Contains(published, text + ".") || Contains(published, text + ";") ||
           Contains(published, text + ":");
  };
  return !published.empty() && (finding.subject.empty() || Mentions(published, finding.subject)) &&
         Contains(published, finding.facts.near_miss) && std::ranges::all_of(FaultsOf(finding), has_clause);
}

bool BlameTheSame(const Finding& earlier, const Finding& later) {
  if (HasPhrase(earlier, SubcauseNamed("Published"))) return CouldHavePublished(earlier.message, later);
  const auto keeps = [](const std::string& was, const std::string& is) { return is.empty() || is == was; };
  return keeps(earlier.subject, later.subject) && keeps(earlier.facts.near_miss, later.facts.near_miss) &&
         (later.cause != Cause::kMissingKey || earlier.facts.detail == later.facts.detail) &&
         FaultsOf(earlier) == FaultsOf(later);
}

Finding FromAnnotations(Cause cause, std::string container, std::string message, const model::Pod& pod) {
  const auto holder = HolderOf(cause, pod.IsInitContainer(container));
  Finding finding{.cause = cause,
                  .holder = holder,
                  .container = std::move(container),
                  .message = message,
                  .evidence = {"Annotation podstall.io/cause: " + std::string(Name(cause))}};
  // The error that it quotes may be all that is left of an Event.
  Add(finding, "Published", Quoted(std::move(message)));
  Classify(finding, &pod);
  return finding;
}

std::string ValuesOf(const Finding& finding) {
  std::string values = finding.subject + " " + finding.facts.detail + " " + finding.facts.near_miss;
  for (const auto& phrase : finding.phrases) {
    for (const auto& value : phrase.values) values.append(" ").append(value.text);
  }
  return values;
}

}  // namespace podstall::diagnosis
