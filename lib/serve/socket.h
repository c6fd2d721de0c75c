#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace podstall::serve {

struct Address {
  std::string host;  // Without brackets. Empty for every address of both families.
  uint16_t port = 0;
};

// Reads ":8080", "127.0.0.1:0", "[::1]:80" or "localhost:80". Throws Error for anything else.
[[nodiscard]] Address ParseAddress(std::string_view text);

// Reads a host's name or address without a port, as a browser would send it, and gives it as in Address.
// Throws Error for anything else.
[[nodiscard]] std::string ParseHost(std::string_view text);

struct BoundSocket {
  int fd = -1;  // Listening and non-blocking. The caller closes it.
  std::string address;
  uint16_t port = 0;
};

// Binds an address as ParseAddress reads it. Without a host it takes IPv6 and IPv4 on one socket, or IPv4
// alone where there is no IPv6. Of a name's addresses it prefers IPv4, as Go does. Throws Error.
[[nodiscard]] BoundSocket Listen(const std::string& address);

}  // namespace podstall::serve
