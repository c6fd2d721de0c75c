#include "ui/row_search.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "report/chain_text.h"

namespace podstall::ui {
namespace {

using Words = std::vector<std::string>;

std::string Said(const auto& it) { return report::MessageOf(it) + " " + it.quote.For(Audience::kUser); }

std::string TextOf(const inspector::Item& row, const Overview& overview) {
  const auto& report = row.report;
  auto text = Spellings(report.ns, report.workload.kind, report.workload.name);
  if (report.kind != "Pod") text += Spellings(report.ns, report.kind, report.name);
  for (const auto& link : WayOf(row)) text += Spellings(link->ns, link->kind, link->name);
  text += fmt::format("{} {} {} {} {} {}", report.status, Name(report.stage), Name(report.finding.cause),
                      PublicName(report.finding.subcause), Said(report.finding),
                      fmt::join(overview.FiguresOf(WorkloadId::Of(report)).owners, " "));
  return absl::AsciiStrToLower(text);
}

Words Lacking(Words words, std::string_view text) {
  std::erase_if(words, [&](const std::string& word) { return Contains(text, word); });
  return words;
}

bool Names(const Words& words, std::string_view name) {
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return word.substr(word.rfind('/') + 1) == name; });
}

// The row's Pods that have the `needed` words in their own name or their owner's.
Found AmongPods(const engine::Report& report, const Words& needed, const Words& all) {
  Found found;
  for (const auto& [owner, names] : report.pod_names) {
    const auto rest = Lacking(needed, Spellings(report.ns, owner.kind, owner.name));
    for (const auto piece : absl::StrSplit(names, ' ', absl::SkipEmpty())) {
      const std::string_view name(piece.data(), piece.size());
      if (!rest.empty() && !Lacking(rest, Spellings(report.ns, "Pod", name)).empty()) continue;
      ++found.pods;
      if (Names(all, name)) {
        found.fit = Fit::kNamed;
        found.pod = name;
      } else if (!needed.empty() && found.pod.empty()) {
        found.fit = Fit::kOwn;
        found.pod = name;
      }
    }
  }
  return found;
}

}  // namespace

RowSearch::RowSearch(const Query& query, const Overview& overview, const roots::Link& root)
    : query_(query), overview_(overview) {
  if (query.words.empty()) return;
  root_text_ = absl::AsciiStrToLower(fmt::format("{}{} {} {}", Spellings(root.ns, root.kind, root.name),
                                                 root.cause, root.subcause, Said(root)));
}

Found RowSearch::In(const inspector::Item& row) const {
  const auto& words = query_.words;
  if (words.empty()) return {Fit::kOwn, PodsOf(row)};
  const auto not_its_own = Lacking(words, TextOf(row, overview_));
  // A root's sentence may name one of the Pods that it holds.
  auto found = AmongPods(row.report, not_its_own, words);
  if (not_its_own.empty()) {
    found.fit = std::max(found.fit, Names(words, row.report.workload.name) ? Fit::kNamed : Fit::kOwn);
    return found;
  }
  if (found.fit != Fit::kNone) return found;
  const auto needed = Lacking(not_its_own, root_text_);
  if (needed.size() == not_its_own.size()) return found;
  found = AmongPods(row.report, needed, words);
  if (needed.empty() || found.pods > 0) found.fit = Fit::kByRoot;
  return found;
}

size_t PodsOf(const inspector::Item& row) { return row.report.kind == "Pod" ? row.report.alike : 0; }

std::span<const Shared<roots::Link>> WayOf(const inspector::Item& row) {
  const std::span links(row.report.chain.links);
  return links.size() > 2 ? links.subspan(1, links.size() - 2) : links.first(0);
}

}  // namespace podstall::ui
