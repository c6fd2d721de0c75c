#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <mutex>

#include "base/time.h"

namespace podstall::serve {

struct Route;

// Shares a listener's connections, handlers and memory among its clients, so that slow ones cannot keep
// others out: when something runs short, the client that has been slow for longest loses its connection.
// Connections are named by their socket. Does no I/O and reads no clock. Safe from any thread.
class ConnectionLimiter {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // A client that has taken this long over one body or one answer gives way to another that needs its place.
  static constexpr Duration kPatience = 5s;
  // Bodies up to this size, which is nearly all, never wait for memory.
  static constexpr size_t kSmallBodyBytes = size_t{128} << 10;

  // `hang_up` ends a connection. It is called under a lock, and only before that connection's Closed.
  ConnectionLimiter(size_t max_connections, size_t large_body_budget,
                    std::function<void(int socket)> hang_up);

  void Opened(int socket, Time now);
  void Closed(int socket);

  // Whether the connection may hold a body of `bytes`.
  [[nodiscard]] bool ReserveBody(int socket, size_t bytes, Time now);

  // Whether the connection may run the handler of `route`, of which `limit` may be in use at once.
  [[nodiscard]] bool BeginHandler(int socket, const Route* route, size_t limit, Time now);
  void EndHandler(int socket, Time now);

  // The answer is sent, or the request abandoned.
  void EndRequest(int socket, Time now);

 private:
  struct Connection {
    Time since;  // When it last began to wait for its client.
    bool in_handler = false;
    const Route* route = nullptr;  // From the start of the handler until the answer is sent.
    size_t large_body_bytes = 0;
  };

  // Hangs up on the `eligible` connection that has waited longest. False if there is none.
  bool Displace(const std::function<bool(int socket, const Connection&)>& eligible);

  size_t max_connections_;
  size_t large_body_budget_;
  std::function<void(int)> hang_up_;
  std::mutex mutex_;
  std::map<int, Connection> connections_;
};

}  // namespace podstall::serve
