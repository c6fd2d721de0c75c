#include "history/ledger.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "engine/metrics_snapshot.h"

namespace podstall::history {
namespace {

constexpr size_t kLongestMessage = 1024;
constexpr uint64_t kIdMask = (uint64_t{1} << 45) - 1;  // What a ticket holds.

// A ticket's mark is one of these, or stands for its root.
constexpr uint16_t kUntraced = 0, kRootless = 1, kMovedOn = 2;

uint16_t MarkOf(const roots::Link& root) {
  const auto hash = static_cast<uint16_t>(absl::HashOf(root.kind, root.ns, root.name, root.cause));
  return std::max<uint16_t>(hash, kMovedOn + 1);
}

uint16_t MarkOf(const engine::Stalled& stall) {
  if (const auto* root = stall.report.chain.root()) return MarkOf(*root);
  // Until the search is over, its root is the one that it had.
  const auto former = stall.ticket.mark == kMovedOn ? kUntraced : static_cast<uint16_t>(stall.ticket.mark);
  // An earlier process may have found a root in a log that this one has yet to read.
  const bool unread = former == kUntraced && stall.report.finding.awaits_log;
  return stall.traced && !unread ? kRootless : former;
}

// A runtime's error quotes the program that it cannot find. By a common mistake, that is a whole command
// line.
std::string Sentence(std::string_view message) {
  static const LazyRE2 kCommandLine{R"(((?:exec:|executable|executable file) \\?(["`])[^\s"`]*)\s.*)"};
  std::string text = Printable(message, kLongestMessage);
  RE2::Replace(&text, *kCommandLine, R"(\1 ...\2 is a whole command line, not a program.)");
  return text;
}

Diagnosis DiagnosisOf(const engine::Report& report) {
  const auto& finding = report.finding;
  Diagnosis diagnosis{.stage = std::string(Name(report.stage)),
                      .holder = std::string(Name(finding.holder)),
                      .cause = std::string(Name(finding.cause)),
                      .message = Sentence(finding.message),
                      .subcause = std::string(PublicName(finding.subcause))};
  if (const auto* root = report.chain.root())
    diagnosis.root = {root->kind, root->ns,      root->name, root->cause, Sentence(root->message),
                      "",         root->subcause};
  return diagnosis;
}

bool IsSame(const std::optional<roots::Link>& a, const roots::Link* b) {
  if (!a || b == nullptr) return !a && b == nullptr;
  return std::tie(a->kind, a->ns, a->name, a->cause) == std::tie(b->kind, b->ns, b->name, b->cause);
}

}  // namespace

void Ledger::Erase(Id id) {
  const auto erased = entries_.extract(id);
  const auto& entry = erased.mapped();
  const auto& ns = entry.sighting.episode.ns;
  if (entry.tickets > 0) open_.erase(entry.workload);
  all_.erase(ns, id);
  changed_.erase(ns, id);
}

Ledger::Entry* Ledger::Join(const engine::Stalled& stall, state::Key workload) {
  const auto& report = stall.report;
  if (!open_.contains(workload)) {
    if (entries_.size() >= capacity_) {
      const auto evicted = all_.ToEvictFor(report.ns);
      if (evicted || !stall.ticket.open) ++dropped_;
      if (!evicted) return nullptr;
      Erase(*evicted);
    }
    open_[workload] = ++last_id_;
    entries_[last_id_] = {.sighting = {.episode = {.ns = report.ns,
                                                   .kind = report.workload.kind,
                                                   .name = report.workload.name,
                                                   .since = report.since},
                                       .first_seen = now_,
                                       .oldest_created = now_},
                          .workload = workload};
    all_.insert(report.ns, last_id_);
  }
  const Id id = open_.at(workload);
  const bool pod = report.kind == "Pod";
  auto& entry = entries_.at(id);
  auto& sighting = entry.sighting;
  if (entry.tickets++ == entry.failed) sighting.ongoing_from = now_;
  if (pod) sighting.episode.pods = std::max(sighting.episode.pods, ++entry.pods);
  sighting.oldest_created = std::min(sighting.oldest_created, stall.created.value_or(stall.report.since));
  sighting.episode.outcome = Outcome::kOngoing;
  stall.ticket = {.entry = id & kIdMask, .pod = pod};
  Touch(id);
  return &entry;
}

bool Ledger::Describe(Entry& entry, const engine::Stalled& stall) const {
  const auto& finding = stall.report.finding;
  const auto* root = stall.report.chain.root();
  const Rank rank{stall.failed.has_value(), root == nullptr,
                  !engine::Pages(stall.report.stage, finding.cause), stall.report.since};
  if (entry.speaker != 0 && entry.speaker != stall.key && rank >= entry.rank) return false;
  auto& diagnosis = entry.sighting.episode.diagnosis;
  auto later = DiagnosisOf(stall.report);
  if (diagnosis.Outlasts(later)) {
    if (stall.traced && root == nullptr) entry.speaker = 0;  // Another may have a root that still holds.
    return false;
  }
  entry.speaker = stall.key;
  entry.rank = rank;
  // A subcause that is learnt late was there all along.
  const bool same = diagnosis.stage == later.stage && diagnosis.cause == later.cause &&
                    IsSame(diagnosis.root, root) &&
                    (diagnosis.subcause.empty() || diagnosis.subcause == later.subcause);
  if (!same) {
    const Duration lasted = now_ - std::exchange(entry.described_at, now_);
    if (!diagnosis.stage.empty() && lasted > entry.longest_for) {
      entry.longest = std::make_unique<const Diagnosis>(diagnosis);
      entry.longest_for = lasted;
    }
  }
  const bool changed = !same || diagnosis.subcause != later.subcause ||
                       (later.root && diagnosis.root->subcause != later.root->subcause);
  diagnosis = std::move(later);
  return changed;
}

bool Ledger::Mark(Entry& entry, engine::Ticket& ticket, uint16_t mark) {
  auto& marks = entry.marks;
  const auto former = static_cast<uint16_t>(ticket.mark);
  if (former != kUntraced && --marks[former] == 0) marks.erase(former);
  if (mark != kUntraced) ++marks[mark];
  ticket.mark = mark;

  const auto count = [&](uint16_t wanted) { return marks.contains(wanted) ? marks.at(wanted) : 0; };
  auto& sighting = entry.sighting;
  const auto& root = sighting.episode.diagnosis.root;
  const bool past = root ? count(MarkOf(*root)) == 0 : count(kMovedOn) == entry.tickets;
  const bool rootless = count(kRootless) + count(kMovedOn) == entry.tickets;
  const bool changed = past != sighting.episode.past || rootless != sighting.rootless;
  sighting.episode.past = past;
  sighting.rootless = rootless;
  return changed;
}

void Ledger::Close(Entry& entry, Outcome outcome, WallTime at) const {
  auto& episode = entry.sighting.episode;
  episode.until = std::max({episode.since, episode.until, at});
  if (entry.tickets > entry.failed) return;
  // A Job that gives up deletes its Pods.
  episode.outcome = outcome == Outcome::kDeleted && entry.failed > 0 ? Outcome::kFailed : outcome;
  entry.sighting.last_seen = std::max(entry.sighting.first_seen, now_);
  // While a fault is being mended, other causes and roots pass by. A failure is its own last word.
  const auto longest = std::move(entry.longest);
  const bool outweighs = std::exchange(entry.longest_for, {}) > now_ - entry.described_at;
  if (longest && outweighs && episode.outcome != Outcome::kFailed &&
      (longest->root || !episode.diagnosis.root))
    episode.diagnosis = *longest;
}

void Ledger::On(const engine::Stalled& stall) {
  now_ = stall.now;
  auto& ticket = stall.ticket;
  const auto& report = stall.report;
  const auto workload = state::KeyOf(report.ns, report.workload.kind, report.workload.name);
  const auto found = entries_.find(Id{ticket.entry});
  auto* entry = found == entries_.end() ? nullptr : &found->second;
  // Its Pod has another workload now, or a Job that gave up has gone on.
  if (entry != nullptr && (entry->workload != workload || (ticket.failed && !stall.failed))) {
    On(engine::Ended{ticket});
    entry = nullptr;
  }
  if (entry == nullptr) entry = Join(stall, workload);
  if (entry == nullptr) return;

  auto& since = entry->sighting.episode.since;
  since = std::min(since, stall.report.since);
  if (Describe(*entry, stall)) Touch(ticket.entry);
  if (Mark(*entry, ticket, MarkOf(stall))) Touch(ticket.entry);
  if (stall.failed && !ticket.failed) {
    ticket.failed = true;
    ++entry->failed;
    entry->last_outcome = Outcome::kFailed;
    Close(*entry, Outcome::kFailed, *stall.failed);
    Touch(ticket.entry);
  }
}

void Ledger::On(const engine::Ended& ended) {
  const bool goes_on = ended.outcome == Outcome::kOngoing;
  auto ticket = goes_on ? ended.ticket : std::exchange(ended.ticket, {});
  const auto found = entries_.find(Id{ticket.entry});
  if (found == entries_.end()) return;
  auto& entry = found->second;
  entry.speaker = 0;
  if (goes_on) {
    if (Mark(entry, ended.ticket, kMovedOn)) Touch(ticket.entry);
    return;
  }
  if (ticket.pod) --entry.pods;
  --entry.tickets;
  if (entry.tickets > 0 && Mark(entry, ticket, kUntraced)) Touch(ticket.entry);
  if (ticket.failed) {
    --entry.failed;
  } else if (ended.refuted) {
    entry.sighting.refuted = entry.tickets == 0 && !entry.last_outcome;
    Close(entry, entry.last_outcome.value_or(Outcome::kUnknown), {});
  } else {
    entry.last_outcome = ended.outcome;
    Close(entry, ended.outcome, ended.at.value_or(now_));
  }
  if (entry.tickets == 0) open_.erase(entry.workload);
  if (entry.tickets == entry.failed) Touch(ticket.entry);
}

void Ledger::Confirm(WallTime now) {
  now_ = now;
  if (std::chrono::abs(now - touched_at_) >= kConfirmEvery) TouchAll();
}

void Ledger::TouchAll() {
  touched_at_ = now_;
  for (const auto& [id, entry] : entries_) Touch(id);
}

std::vector<Sighting> Ledger::Take(size_t most) {
  std::vector<Sighting> taken;
  while (taken.size() < most && HasChanges()) {
    const Id id = changed_.Take();
    const auto& entry = entries_.at(id);
    auto& sighting = taken.emplace_back(entry.sighting);
    if (sighting.episode.outcome == Outcome::kOngoing) {
      sighting.last_seen = std::max(sighting.first_seen, now_);
      sighting.episode.until = std::max(sighting.episode.since, now_);
    }
    if (IsKnown(sighting.episode.outcome)) sighting.episode.past = false;
    if (entry.tickets == 0) Erase(id);
  }
  return taken;
}

}  // namespace podstall::history
