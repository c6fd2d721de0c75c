#include "serve/connection_limiter.h"

#include <algorithm>
#include <utility>

namespace podstall::serve {

ConnectionLimiter::ConnectionLimiter(size_t max_connections, size_t large_body_budget,
                                     std::function<void(int)> hang_up)
    : max_connections_(max_connections),
      large_body_budget_(large_body_budget),
      hang_up_(std::move(hang_up)) {}

void ConnectionLimiter::Opened(int socket, Time now) {
  const std::lock_guard lock(mutex_);
  if (seats_.size() >= max_connections_) Displace([](int, const Seat&) { return true; });
  seats_[socket] = {.since = now};
}

void ConnectionLimiter::Closed(int socket) {
  const std::lock_guard lock(mutex_);
  seats_.erase(socket);
}

bool ConnectionLimiter::ReserveBody(int socket, size_t bytes, Time now) {
  if (bytes <= kSmallBodyBytes) return true;
  const std::lock_guard lock(mutex_);
  const auto own = seats_.find(socket);
  if (own == seats_.end()) return false;
  if (own->second.large_body_bytes == 0) own->second.since = now;
  own->second.large_body_bytes = bytes;
  const auto over_budget = [this] {
    size_t total = 0;
    for (const auto& entry : seats_) total += entry.second.large_body_bytes;
    return total > large_body_budget_;
  };
  const auto dawdles = [&](int other, const Seat& seat) {
    return other != socket && seat.large_body_bytes > 0 && now - seat.since >= kPatience;
  };
  while (over_budget()) {
    if (Displace(dawdles)) continue;
    own->second.large_body_bytes = 0;
    return false;
  }
  return true;
}

bool ConnectionLimiter::BeginHandler(int socket, const Route* route, size_t limit, Time now) {
  const std::lock_guard lock(mutex_);
  const auto own = seats_.find(socket);
  if (own == seats_.end()) return false;
  const auto users = std::count_if(seats_.begin(), seats_.end(),
                                   [&](const auto& entry) { return entry.second.route == route; });
  const auto dawdles = [&](int, const Seat& seat) {
    return seat.route == route && now - seat.since >= kPatience;
  };
  if (static_cast<size_t>(users) >= limit && !Displace(dawdles)) return false;
  own->second.in_handler = true;
  own->second.route = route;
  return true;
}

void ConnectionLimiter::EndHandler(int socket, Time now) {
  const std::lock_guard lock(mutex_);
  Seat& seat = seats_.at(socket);  // A seat in its handler is never displaced.
  seat = {.since = now, .route = seat.route};
}

void ConnectionLimiter::EndRequest(int socket, Time now) {
  const std::lock_guard lock(mutex_);
  if (const auto own = seats_.find(socket); own != seats_.end()) own->second = {.since = now};
}

bool ConnectionLimiter::Displace(const std::function<bool(int, const Seat&)>& eligible) {
  auto longest = seats_.end();
  for (auto seat = seats_.begin(); seat != seats_.end(); ++seat) {
    if (seat->second.in_handler || !eligible(seat->first, seat->second)) continue;
    if (longest == seats_.end() || seat->second.since < longest->second.since) longest = seat;
  }
  if (longest == seats_.end()) return false;
  hang_up_(longest->first);
  seats_.erase(longest);
  return true;
}

}  // namespace podstall::serve
