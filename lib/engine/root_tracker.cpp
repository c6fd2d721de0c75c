#include "engine/root_tracker.h"

#include "engine/root_search.h"

namespace podstall::engine {
namespace {

using SharedChain = std::shared_ptr<const roots::Chain>;

// A pass takes time in proportion to what it looks at, and is followed by a rest of some twenty times that.
constexpr auto kRestPerObject = 50us;
constexpr Duration kShortestRest = 20ms;  // A shorter one is not worth a timer.
constexpr Duration kLongestRest = 5s;
// A root that is looked for before every Pod is decided may be wrong, so this is longer than any start-up.
constexpr Duration kLongestWaitForDecisions = 30s;
// The work that a pass spends on one namespace, in the RootInput's units. Ordinary roots never use it up. It
// takes many stalls that each search many objects, such as for a near miss.
constexpr size_t kWorkPerNamespace = 30'000;
constexpr size_t kWorkPerStall = 30;
// A Finder remembers each step, which takes as much memory as the chains.
constexpr size_t kChainsPerFinder = 1000;
// A right is often gone only for a moment, as while its Role is replaced.
constexpr Duration kKeptWithoutRight = 5min;

// A dependency that stalls ends a reprieve at once, so its limit is only for when no news comes. A pass may
// be this late with the news that it has moved on.
constexpr Duration kLatestPass = 1min;

Key PassKey() { return state::KeyOf("", "Pod", "roots"); }

const SharedChain& NoRoot() {
  static const SharedChain kNone = std::make_shared<const roots::Chain>();
  return kNone;
}

bool Asks(const roots::Stall& stall) {
  return (stall.reported || stall.extended || AsksForReprieve(stall)) && roots::MayHaveRoot(stall.finding);
}

// What annotations and Events hold of a chain.
auto Published(const roots::Chain& chain) { return std::pair(roots::TenantRoot(chain), chain.unseen); }

// What the history must hear of at once, in whichever namespace it is.
auto RootName(const roots::Chain& chain) {
  const auto root = chain.root() != nullptr ? *chain.root() : roots::Link{};
  return std::tuple(root.kind, root.ns, root.name, root.cause);
}

// Whether `fresh` has no root, or gets no further than `known`.
bool FallsShort(const roots::Chain& fresh, const roots::Chain& known) {
  const auto* root = fresh.root();
  if (root == nullptr) return true;
  return std::ranges::any_of(known.links, [&](const auto& link) {
    return std::tie(link->kind, link->ns, link->name) == std::tie(root->kind, root->ns, root->name);
  });
}

// The namespaces about which the view was asked in vain because of a `lost` watch. "" stands for the cluster.
std::set<std::string> Hidden(const state::ClusterView& view, const state::Unanswered& lost) {
  std::set<std::string> hidden;
  if (lost.empty()) return hidden;
  for (const auto& [kind, ns] : view.unanswered()) {
    if (lost.contains({kind, ns}) || lost.contains({kind, ""})) hidden.insert(ns);
  }
  return hidden;
}

bool Involves(const roots::Stall& stall, const roots::Chain& chain, const auto& namespaces) {
  return namespaces.contains("") || namespaces.contains(stall.ns) ||
         std::ranges::any_of(chain.links, [&](const auto& link) { return namespaces.contains(link->ns); });
}

void Merge(std::vector<Key>& keys, const std::vector<Key>& more) {
  keys.insert(keys.end(), more.begin(), more.end());
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
}

}  // namespace

roots::Stall StallOf(const TopOwner& workload, const std::optional<Episode>& episode, diagnosis::Stage stage,
                     const diagnosis::Finding& finding, bool overdue) {
  roots::Stall stall{.ns = workload.ns,
                     .workload = workload.name(),
                     .stage = episode ? episode->stage : stage,
                     .finding = episode ? episode->finding : finding,
                     .overdue = overdue || episode,
                     .reported = episode.has_value(),
                     .finished = episode && episode->finished};
  if (episode) stall.finding.message = episode->message;
  stall.finding.DropUntrusted();
  const auto* own = stall.finding.SubcausePhrase();
  stall.finding.phrases = own != nullptr ? std::vector{*own} : std::vector<diagnosis::Phrase>();
  return stall;
}

void RootTracker::NoteChange(const roots::Stall& stall) {
  if (reads_stalls_ || stall.resource || Asks(stall)) Invalidate();
}

void RootTracker::Leave(Member& member) {
  const auto found = entries_.find(std::exchange(member.stall, 0));
  const bool was_example = std::exchange(member.is_example, false);
  if (found == entries_.end()) return;
  auto& entry = found->second;
  if (--entry.members == 0) {
    if (Asks(entry.stall)) --askers_;
    NoteChange(entry.stall);
    entries_.erase(found);
  } else if (was_example) {
    entry.lacks_example = true;
    queue_.WakeDependents(found->first);
  }
}

void RootTracker::Note(Member& member, std::optional<roots::Stall> stall) {
  if (!stall || !enabled_) return Leave(member);
  const Key key = LikenessOf(*stall);
  if (member.stall != key) {
    Leave(member);
    member.stall = key;
    auto& joined = entries_.try_emplace(key, Entry{.pass = passes_}).first->second;
    if (++joined.members == 1 && Asks(*stall)) ++askers_;
  }
  auto& entry = entries_.at(key);
  member.is_example = entry.lacks_example || RankOf(*stall) <= RankOf(entry.stall);
  if (!member.is_example) return;
  // Until a stall is reported, its sentence changes with every restart.
  const bool same = !std::exchange(entry.lacks_example, false) && stall->footprint == entry.stall.footprint &&
                    stall->loop == entry.stall.loop && stall->starting_until == entry.stall.starting_until &&
                    (!stall->reported || stall->finding.message == entry.stall.finding.message);
  if (same) return;
  entry.stall = *std::move(stall);
  NoteChange(entry.stall);
}

const SharedChain& RootTracker::ChainOf(const Member& member) const {
  const auto entry = entries_.find(member.stall);
  return entry != entries_.end() && Asks(entry->second.stall) ? entry->second.chain : NoRoot();
}

std::optional<std::span<const roots::Awaited>> RootTracker::AwaitedBy(const Member& member) const {
  if (!enabled_) return std::span<const roots::Awaited>();
  const auto entry = entries_.find(member.stall);
  if (entry == entries_.end() || !entry->second.awaited) return std::nullopt;
  return *entry->second.awaited;
}

bool RootTracker::Decide(Key key) {
  if (key != PassKey()) return false;
  Invalidate();
  return true;
}

MaybeTime RootTracker::NextPass() const {
  return IsStale() && askers_ > 0 ? MaybeTime{rests_until_} : std::nullopt;
}

void RootTracker::NoteSync(model::Kind kind, const std::string& ns, state::SyncStatus status) {
  if (status == state::SyncStatus::kSynced) refused_since_[{kind, ns}].reset();
  Invalidate();
}

void RootTracker::NoteRelease() {
  if (std::exchange(kept_, false)) Invalidate();
}

std::set<RootTracker::Watch> RootTracker::LostWatches(WallTime now, MaybeTime next) {
  std::set<Watch> lost;
  for (auto& [watch, since] : refused_since_) {
    const auto sync = state_.Sync(watch.first, watch.second);
    if (sync == state::SyncStatus::kBehind) lost.insert(watch);
    if (sync != state::SyncStatus::kForbidden || IsCustom(watch.first)) continue;
    since = since.value_or(now);
    const WallTime until = *since + kKeptWithoutRight;
    if (now >= until) continue;
    lost.insert(watch);
    next = std::min(next.value_or(until), until);
  }
  queue_.Schedule(PassKey(), next);
  return lost;
}

void RootTracker::DependOn(std::vector<Key> dependencies, bool renewed) {
  Merge(dependencies, read_in_round_);
  if (renewed) {
    round_began_ = passes_ + 1;
    read_in_round_ = {};
    read_before_ = dependencies;
  } else {
    read_in_round_ = dependencies;
    Merge(dependencies, read_before_);
  }
  queue_.DependOn(PassKey(), std::move(dependencies));
}

bool RootTracker::Pass(WallTime now, bool all_decided, bool all_pods, const Holds& holds) {
  if (now < passed_at_) rests_until_ = now;  // The clock was set back.
  if (!IsStale() || askers_ == 0 || now < rests_until_) return false;
  stale_since_ = stale_since_.value_or(now);
  if (!all_decided && now < *stale_since_ + kLongestWaitForDecisions) return false;

  ++passes_;
  std::vector<const roots::Stall*> stalls;
  stalls.reserve(entries_.size());
  absl::flat_hash_map<std::string_view, std::vector<std::pair<Key, Entry*>>> due;  // By namespace.
  bool renewed = true;
  for (auto& [key, entry] : entries_) {
    stalls.push_back(&entry.stall);
    if (!Asks(entry.stall)) continue;
    if (entry.pass < changed_before_) due[entry.stall.ns].emplace_back(key, &entry);
    if (entry.pass >= changed_before_ && entry.pass < round_began_) renewed = false;
  }
  const state::ClusterView view(state_);
  RootSearch search(groups_, view, std::move(stalls), all_pods, now);
  std::vector<std::tuple<Key, Entry*, std::vector<roots::Awaited>>> reprieves;

  const auto adopt = [&](Key key, Entry& entry, const roots::Chain& chain) {
    if (!entry.chain || Published(chain) != Published(*entry.chain) ||
        RootName(chain) != RootName(*entry.chain))
      queue_.WakeDependents(key);
    // A copy has no room to spare.
    entry.chain = chain == *NoRoot() ? NoRoot() : std::make_shared<const roots::Chain>(chain);
  };
  std::vector<std::tuple<Key, Entry*, roots::Chain>> shorter;
  std::optional<roots::Finder> finder;
  size_t chains = 0;
  unfinished_ = false;
  for (auto& [ns, entries] : due) {
    std::ranges::sort(entries, {}, [](const auto& it) { return it.second->pass; });
    const size_t most = search.work() + kWorkPerNamespace + kWorkPerStall * entries.size();
    for (const auto& [key, entry] : entries) {
      if (search.work() >= most) {
        unfinished_ = true;
        renewed = renewed && entry->pass >= round_began_;
        break;
      }
      entry->pass = passes_;
      if (AsksForReprieve(entry->stall))
        reprieves.emplace_back(key, entry, search.dependencies.Of(entry->stall));
      if (chains++ % kChainsPerFinder == 0) finder.emplace(search.input);
      auto chain = finder->Find(entry->stall);
      chain.DropUntrusted();
      if (entry->chain && chain == *entry->chain) continue;
      if (entry->chain && FallsShort(chain, *entry->chain)) {
        shorter.emplace_back(key, entry, std::move(chain));
      } else {
        adopt(key, *entry, chain);
      }
    }
  }
  reads_stalls_ = search.input.HasSeenPods() || !reprieves.empty() || (reads_stalls_ && chains < askers_);
  // What hides a root is no sign that it is mended.
  const auto hidden = Hidden(view, LostWatches(now, search.input.changes_at()));
  for (auto& [key, entry, chain] : shorter) {
    const bool held = Involves(entry->stall, *entry->chain, holds);
    kept_ = kept_ || held;
    if (!held && !Involves(entry->stall, *entry->chain, hidden)) adopt(key, *entry, chain);
  }

  for (auto& [key, entry, found] : reprieves) {
    for (auto& one : found) {
      if (one.state == roots::Awaited::State::kStarting) one.at += kLatestPass;
    }
    // Nor is what hides a dependency a sign that it has stalled. Its last known limit stands.
    const bool unseen = found.empty() && entry->awaited && Involves(entry->stall, *NoRoot(), hidden);
    if (unseen || found == entry->awaited) continue;
    entry->awaited = std::move(found);
    queue_.WakeDependents(key);
  }

  const auto objects = entries_.size() + view.dependencies().size() +
                       (!search.read.empty() || !reprieves.empty() ? groups_.all().size() : 0);
  const auto rest = std::chrono::duration_cast<Duration>(kRestPerObject * static_cast<int64_t>(objects));
  passed_at_ = now;
  rests_until_ =
      now + (rest < kShortestRest && !unfinished_ ? 0s : std::clamp(rest, kShortestRest, kLongestRest));
  stale_since_.reset();

  Merge(search.read, view.dependencies());
  DependOn(std::move(search.read), renewed);
  return true;
}

}  // namespace podstall::engine
