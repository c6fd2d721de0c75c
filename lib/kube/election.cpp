#include <limits>
#include <utility>

#include "kube/lease.h"

namespace podstall::kube {

Election::Election(std::string identity, std::chrono::seconds duration)
    : identity_(std::move(identity)), duration_(duration) {}

std::optional<LeaseRecord> Election::Claim(const std::optional<LeaseRecord>& seen, Time now, WallTime wall) {
  // If the Lease was deleted, its last holder leads on until it notices, so its record still counts.
  if (seen && *seen != last_seen_) {
    last_seen_ = *seen;
    changed_at_ = now;
  }
  const bool ours = last_seen_.holder == identity_;
  if (!ours && !last_seen_.holder.empty() && now < changed_at_ + last_seen_.duration) return std::nullopt;

  LeaseRecord claim = last_seen_;
  claim.holder = identity_;
  claim.duration = duration_;
  claim.renew_time = FormatMicroTime(wall);
  if (!ours) {
    claim.acquire_time = claim.renew_time;
    if (seen && claim.transitions < std::numeric_limits<int32_t>::max()) ++claim.transitions;
  }
  return claim;
}

std::optional<LeaseRecord> Election::Release(const LeaseRecord& seen, WallTime wall) const {
  if (seen.holder != identity_) return std::nullopt;
  const std::string now = FormatMicroTime(wall);
  return LeaseRecord{.duration = 1s, .acquire_time = now, .renew_time = now, .transitions = seen.transitions};
}

}  // namespace podstall::kube
