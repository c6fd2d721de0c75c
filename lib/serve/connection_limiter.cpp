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
  if (connections_.size() >= max_connections_) Displace([](int, const Connection&) { return true; });
  connections_[socket] = {.since = now};
}

void ConnectionLimiter::Closed(int socket) {
  const std::lock_guard lock(mutex_);
  connections_.erase(socket);
}

bool ConnectionLimiter::ReserveBody(int socket, size_t bytes, Time now) {
  if (bytes <= kSmallBodyBytes) return true;
  const std::lock_guard lock(mutex_);
  const auto own = connections_.find(socket);
  if (own == connections_.end()) return false;
  if (own->second.large_body_bytes == 0) own->second.since = now;
  own->second.large_body_bytes = bytes;
  const auto over_budget = [this] {
    size_t total = 0;
    for (const auto& entry : connections_) total += entry.second.large_body_bytes;
    return total > large_body_budget_;
  };
  const auto too_slow = [&](int other, const Connection& connection) {
    return other != socket && connection.large_body_bytes > 0 && now - connection.since >= kPatience;
  };
  while (over_budget()) {
    if (Displace(too_slow)) continue;
    own->second.large_body_bytes = 0;
    return false;
  }
  return true;
}

bool ConnectionLimiter::BeginHandler(int socket, const Route* route, size_t limit, Time now) {
  const std::lock_guard lock(mutex_);
  const auto own = connections_.find(socket);
  if (own == connections_.end()) return false;
  const auto users = std::count_if(connections_.begin(), connections_.end(),
                                   [&](const auto& entry) { return entry.second.route == route; });
  const auto too_slow = [&](int, const Connection& connection) {
    return connection.route == route && now - connection.since >= kPatience;
  };
  if (static_cast<size_t>(users) >= limit && !Displace(too_slow)) return false;
  own->second.in_handler = true;
  own->second.route = route;
  return true;
}

void ConnectionLimiter::EndHandler(int socket, Time now) {
  const std::lock_guard lock(mutex_);
  Connection& connection = connections_.at(socket);  // A connection in its handler is never displaced.
  connection = {.since = now, .route = connection.route};
}

void ConnectionLimiter::EndRequest(int socket, Time now) {
  const std::lock_guard lock(mutex_);
  if (const auto own = connections_.find(socket); own != connections_.end()) own->second = {.since = now};
}

bool ConnectionLimiter::Displace(const std::function<bool(int, const Connection&)>& eligible) {
  auto longest = connections_.end();
  for (auto connection = connections_.begin(); connection != connections_.end(); ++connection) {
    if (connection->second.in_handler || !eligible(connection->first, connection->second)) continue;
    if (longest == connections_.end() || connection->second.since < longest->second.since)
      longest = connection;
  }
  if (longest == connections_.end()) return false;
  hang_up_(longest->first);
  connections_.erase(longest);
  return true;
}

}  // namespace podstall::serve
