#include "history/ledger.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace podstall::history {
namespace {

constexpr size_t kLongestMessage = 1024;
constexpr uint64_t kIdMask = (uint64_t{1} << 61) - 1;  // What a ticket holds.

Outcome OutcomeOf(engine::Journal::Ending ending) {
  using Ending = engine::Journal::Ending;
  switch (ending) {
    case Ending::kRecovered:
      return Outcome::kRecovered;
    case Ending::kDeleted:
      return Outcome::kDeleted;
    case Ending::kFailed:
      return Outcome::kFailed;
    case Ending::kUnknown:
      break;
  }
  return Outcome::kUnknown;
}

// A runtime's error quotes the program that it cannot find. By a common mistake, that is a whole command
// line.
std::string Sentence(std::string_view message) {
  static const LazyRE2 kCommandLine{R"(((?:exec:|executable|executable file) \\?(["`])[^\s"`]*)\s.*)"};
  std::string text = Printable(message, kLongestMessage);
  RE2::Replace(&text, *kCommandLine, R"(\1 ...\2 is a whole command line, not a program.)");
  return text;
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
  const size_t size = all_.at(ns).size();
  by_size_.erase({size, ns});
  if (size > 1) by_size_.emplace(size - 1, ns);
  for (auto* ids : {&all_, &changed_}) {
    const auto found = ids->find(ns);
    if (found != ids->end() && found->second.erase(id) > 0 && found->second.empty()) ids->erase(found);
  }
}

bool Ledger::MakeRoom(const std::string& ns) {
  if (entries_.size() < capacity_) return true;
  const auto own = all_.find(ns);
  const auto& [most, largest] = *by_size_.rbegin();
  if ((own == all_.end() ? 0 : own->second.size()) + 1 >= most) return false;
  ++dropped_;
  Erase(*all_.at(largest).rbegin());
  return true;
}

Ledger::Entry* Ledger::Join(Ticket& ticket, const Stall& stall) {
  const auto& workload = stall.workload;
  if (!open_.contains(workload.key)) {
    if (!MakeRoom(workload.ns)) {
      if (!ticket.open) ++dropped_;
      ticket = {.open = true};
      return nullptr;
    }
    open_[workload.key] = ++last_id_;
    entries_[last_id_] = {.sighting = {.episode = {.ns = workload.ns,
                                                   .kind = workload.ref.kind,
                                                   .name = workload.ref.name,
                                                   .since = stall.episode.since},
                                       .first_seen = now_,
                                       .oldest_created = now_},
                          .workload = workload.key};
    auto& ids = all_[workload.ns];
    by_size_.erase({ids.size(), workload.ns});
    ids.insert(last_id_);
    by_size_.emplace(ids.size(), workload.ns);
  }
  const Id id = open_.at(workload.key);
  auto& entry = entries_.at(id);
  auto& sighting = entry.sighting;
  if (entry.tickets++ == entry.failed) sighting.ongoing_from = now_;
  if (stall.pod) sighting.episode.pods = std::max(sighting.episode.pods, ++entry.pods);
  sighting.oldest_created = std::min(sighting.oldest_created, stall.created.value_or(stall.episode.since));
  sighting.episode.outcome = Outcome::kOngoing;
  ticket = {.entry = id & kIdMask, .open = true, .pod = stall.pod};
  Touch(id);
  return &entry;
}

bool Ledger::Describe(Entry& entry, const Stall& stall) const {
  const auto& finding = stall.episode.finding;
  const auto* root = stall.chain != nullptr ? stall.chain->root() : nullptr;
  const Rank rank{stall.failed.has_value(), root == nullptr,
                  !engine::Pages(stall.episode.stage, finding.cause), stall.episode.since};
  if (entry.speaker != 0 && entry.speaker != stall.key && rank >= entry.rank) return false;
  auto& diagnosis = entry.sighting.episode.diagnosis;
  const std::string_view stage = Name(stall.episode.stage);
  if (diagnosis.Outlasts(stage, root != nullptr)) return false;
  entry.speaker = stall.key;
  entry.rank = rank;
  const bool same =
      diagnosis.stage == stage && diagnosis.cause == Name(finding.cause) && IsSame(diagnosis.root, root);
  if (!same) {
    const Duration lasted = now_ - std::exchange(entry.described_at, now_);
    if (!diagnosis.stage.empty() && lasted > entry.longest_for) {
      entry.longest = std::make_unique<const Diagnosis>(diagnosis);
      entry.longest_for = lasted;
    }
  }
  diagnosis = {std::string(stage), std::string(Name(finding.holder)), std::string(Name(finding.cause)),
               Sentence(finding.message)};
  if (root != nullptr)
    diagnosis.root = {root->kind, root->ns, root->name, root->cause, Sentence(root->message)};
  return !same;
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

void Ledger::Stalled(Ticket& ticket, const Stall& stall, WallTime now) {
  now_ = now;
  const auto found = entries_.find(Id{ticket.entry});
  auto* entry = found == entries_.end() ? nullptr : &found->second;
  // Its Pod has another workload now, or a Job that gave up has gone on.
  if (entry != nullptr && (entry->workload != stall.workload.key || (ticket.failed && !stall.failed))) {
    Ended(ticket, Ending::kUnknown, now);
    entry = nullptr;
  }
  if (entry == nullptr) entry = Join(ticket, stall);
  if (entry == nullptr) return;

  auto& since = entry->sighting.episode.since;
  since = std::min(since, stall.episode.since);
  if (Describe(*entry, stall)) Touch(ticket.entry);
  if (stall.failed && !ticket.failed) {
    ticket.failed = true;
    ++entry->failed;
    Close(*entry, Outcome::kFailed, *stall.failed);
    Touch(ticket.entry);
  }
}

void Ledger::Ended(Ticket& ticket, Ending ending, MaybeTime at) {
  const Ticket ended = std::exchange(ticket, {});
  const auto found = entries_.find(Id{ended.entry});
  if (found == entries_.end()) return;
  auto& entry = found->second;
  entry.speaker = 0;
  if (ended.pod) --entry.pods;
  --entry.tickets;
  if (ended.failed) {
    --entry.failed;
  } else {
    Close(entry, OutcomeOf(ending), at.value_or(now_));
  }
  if (entry.tickets == 0) open_.erase(entry.workload);
  if (entry.tickets == entry.failed) Touch(ended.entry);
}

void Ledger::Confirm(WallTime now) {
  now_ = now;
  if (std::chrono::abs(now - touched_at_) >= kConfirmEvery) TouchAll();
}

void Ledger::TouchAll() {
  touched_at_ = now_;
  changed_ = all_;
}

std::vector<Sighting> Ledger::Take(size_t most) {
  std::vector<Sighting> taken;
  while (taken.size() < most && HasChanges()) {
    auto next = changed_.upper_bound(last_taken_);
    if (next == changed_.end()) next = changed_.begin();
    last_taken_ = next->first;
    const Id id = *next->second.begin();
    next->second.erase(id);
    if (next->second.empty()) changed_.erase(next);

    const auto& entry = entries_.at(id);
    auto& sighting = taken.emplace_back(entry.sighting);
    if (sighting.episode.outcome == Outcome::kOngoing) {
      sighting.last_seen = std::max(sighting.first_seen, now_);
      sighting.episode.until = std::max(sighting.episode.since, now_);
    }
    if (entry.tickets == 0) Erase(id);
  }
  return taken;
}

}  // namespace podstall::history
