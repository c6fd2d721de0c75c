#include "roots/dependencies.h"

#include "diagnosis/catalogue.h"

namespace podstall::roots {
namespace {

constexpr size_t kMostFollowed = 200;

// A root that is a stalled workload is judged here as a dependency.
bool IsDefiniteRoot(const Link* root) {
  const auto nature = root != nullptr ? diagnosis::NatureOfRoot(root->cause) : std::nullopt;
  return nature && nature != diagnosis::RootCause::Nature::kPassing;
}

}  // namespace

bool Dependencies::Add(const Provider& provider, size_t calls_from, std::vector<Awaited>& awaited) {
  work_ += 1 + provider.stalls.size();
  std::vector<std::pair<const Stall*, WallTime>> starting;
  std::vector<model::WorkloadName> broken;  // Direct owners: a new revision may mend an old one.
  for (const auto* stall : provider.stalls) {
    if (provider.serves) break;
    const auto outlook = Follow(*stall, provider.called ? calls_from : path_.size());
    if (outlook.broken) broken.push_back(stall->footprint.owner);
    if (outlook.starting_until) starting.emplace_back(stall, *outlook.starting_until);
  }
  std::erase_if(starting,
                [&](const auto& it) { return std::ranges::count(broken, it.first->footprint.owner) > 0; });
  if (starting.empty() && !broken.empty()) return false;
  for (const auto& [stall, until] : starting)
    awaited.push_back({provider.name, Awaited::State::kStarting, until, LoopsFrom(input_, ready_, *stall)});
  // One that keeps crashing can be Ready between its crashes.
  const bool relapses =
      provider.serves && std::ranges::any_of(provider.stalls, [](const Stall* stall) {
        return stall->stage == diagnosis::Stage::kCrashing && stall->overdue && !stall->loop;
      });
  if (!relapses) awaited.insert(awaited.end(), provider.awaited.begin(), provider.awaited.end());
  return true;
}

Dependencies::Outlook Dependencies::Follow(const Stall& stall, size_t calls_from) {
  // Programs often know each other's addresses, and only calls make a cycle.
  if (const auto again = std::ranges::find(path_, &stall); again != path_.end())
    return {.broken = static_cast<size_t>(again - path_.begin()) >= calls_from};
  if (const auto known = outlooks_.find(&stall); known != outlooks_.end()) return known->second;
  if (IsDefinite(stall.finding.cause) || (stall.overdue && !stall.loop)) return {.broken = true};
  if (outlooks_.size() + path_.size() >= kMostFollowed) return {};

  const auto [providers, is_new] = providers_.try_emplace(&stall);
  if (is_new) providers->second = ProvidersOf(input_, ready_, stall);
  Outlook outlook;
  path_.push_back(&stall);
  for (const auto& provider : providers->second) {
    if (!Add(provider, calls_from, outlook.awaited) && provider.called) outlook.broken = true;
  }
  path_.pop_back();

  const auto reprieve = stall.loop ? ReprieveOf(*stall.loop, outlook.awaited, input_.now()) : std::nullopt;
  if (stall.loop && stall.loop->due) {
    // The Pod that asks has times of its own, which may be later than its example's.
    outlook.broken = outlook.broken || (!reprieve && !path_.empty());
  } else {
    outlook.starting_until = stall.starting_until;
  }
  if (reprieve) outlook.starting_until = std::max(outlook.starting_until, MaybeTime{reprieve->until});
  return outlooks_[&stall] = outlook.broken ? Outlook{.broken = true} : outlook;
}

std::vector<Awaited> Dependencies::Of(const Stall& stall) {
  outlooks_.clear();
  auto awaited = Follow(stall, 0).awaited;
  if (!awaited.empty() && IsDefiniteRoot(finder_.Find(stall).root())) return {};
  return awaited;
}

}  // namespace podstall::roots
