#include "diagnosis/finding.h"

#include <re2/re2.h>

#include "base/mask.h"
#include "base/text.h"

namespace podstall::diagnosis {
namespace {

// The phrases of podstall's own that say what else is at fault, beside the subject.
std::string Particulars(std::string_view message) {
  static const LazyRE2 kPhrase{
      R"((needs key \S+|; volumes? [^;]* failed too|; claims? [^;]* not bound|; the probe cannot run|)"
      R"(; it (?:waits for|needs) .*|)"
      R"(preStop hook(?: failed)?|unmount probably|of ephemeral volume \S+|memory limit of \S+ is))"};
  re2::StringPiece rest(message.data(), message.size());
  std::string particulars;
  for (std::string phrase; RE2::FindAndConsume(&rest, *kPhrase, &phrase);) particulars += phrase;
  return particulars;
}

}  // namespace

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

bool StillDescribes(std::string_view message, const Finding& finding) {
  if (message == finding.message) return true;
  // An earlier release may have published what is masked now.
  if (Contains(finding.message, kMask) && !Contains(message, kMask)) return false;
  return !message.empty() && (finding.subject.empty() || Mentions(message, finding.subject)) &&
         Contains(message, finding.near_miss) && Contains(message, kOldRevision) == finding.old_revision &&
         Particulars(message) == Particulars(finding.message);
}

}  // namespace podstall::diagnosis
