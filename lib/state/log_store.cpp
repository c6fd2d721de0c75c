#include "state/log_store.h"

namespace podstall::state {
namespace {

constexpr size_t kFewReadings = 64;

}  // namespace

bool LogStore::Put(const LogRequest& request, logs::Reading reading, WallTime at, bool keep_own) {
  if (!keep_own && alike_.size() >= sweep_at_) {
    absl::erase_if(alike_, [&](const auto& entry) { return !is_needed_(entry.first); });
    sweep_at_ = 2 * alike_.size() + kFewReadings;
  }
  auto& entry = alike_[request.alike];
  const bool changed = !entry.newest || *entry.newest != reading || entry.at + kStandsFor < at;
  entry = {std::make_shared<const logs::Reading>(std::move(reading)), at};
  if (keep_own) own_[request.own] = entry.newest;
  return changed;
}

LogStore::Answer LogStore::Find(const LogRequest& request) const {
  if (const auto own = own_.find(request.own); own != own_.end()) return {own->second.get(), true, true};
  const auto alike = alike_.find(request.alike);
  if (alike == alike_.end() || alike->second.at + kStandsFor < request.since) return {};
  return {alike->second.newest.get(), false, alike->second.at >= request.since};
}

}  // namespace podstall::state
