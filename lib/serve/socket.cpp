#include "serve/socket.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <memory>
#include <system_error>

#include "base/error.h"
#include "base/text.h"

namespace podstall::serve {

Address ParseAddress(std::string_view text) {
  const auto bad = [text](std::string_view why) {
    return Error(fmt::format("cannot listen on \"{}\": {}; write it as :8080, 127.0.0.1:8080 or [::1]:8080",
                             Printable(text, 100), why));
  };
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) throw bad("it lacks a colon and a port");

  const auto port = ParseNumber<uint16_t>(text.substr(colon + 1));
  if (!port) throw bad("the port is not a number from 0 to 65535");

  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (Contains(host, "/")) {
    throw bad("it is a URL");
  } else if (host.find_first_of(":[]") != std::string_view::npos) {
    throw bad("an IPv6 address needs brackets");
  }
  return {.host = std::string(host), .port = *port};
}

std::string ParseHost(std::string_view text) {
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  std::string host(bracketed ? text.substr(1, text.size() - 2) : text);
  if (in6_addr v6{}; inet_pton(AF_INET6, host.c_str(), &v6) == 1) return host;
  if (host.ends_with('.')) host.pop_back();
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_';
  };
  if (bracketed || host.empty() || !std::ranges::all_of(host, is_plain)) {
    throw Error(
        fmt::format("\"{}\" is not a host; write one such as podstall.example.com, with no scheme, port or *",
                    Printable(text, 100)));
  }
  return host;
}

namespace {

// Returns the socket, or -1 with errno set.
int TryListen(const addrinfo& candidate) {
  const int fd = socket(candidate.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd < 0) return -1;
  const int on = 1;
  const int off = 0;
  setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (candidate.ai_family == AF_INET6) setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  if (bind(fd, candidate.ai_addr, candidate.ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0) return fd;
  const int error = errno;
  close(fd);
  errno = error;
  return -1;
}

BoundSocket Describe(int fd) {
  sockaddr_storage bound{};
  socklen_t size = sizeof bound;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{'0'};
  getsockname(fd, reinterpret_cast<sockaddr*>(&bound), &size);
  getnameinfo(reinterpret_cast<sockaddr*>(&bound), size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return {.fd = fd,
          .address = bound.ss_family == AF_INET6 ? fmt::format("[{}]:{}", host.data(), port.data())
                                                 : fmt::format("{}:{}", host.data(), port.data()),
          .port = static_cast<uint16_t>(std::stoi(port.data()))};
}

std::string_view Advice(int error) {
  if (error == EADDRINUSE) return "choose another port, or stop the program that has it";
  if (error == EACCES) return "choose a port above 1023";
  return "use an address of this machine, or leave the host out";
}

}  // namespace

BoundSocket Listen(const std::string& address) {
  const Address wanted = ParseAddress(address);
  const auto fail = [&](std::string_view why, int error) {
    return Error(fmt::format("cannot listen on {}: {}; {}", Printable(address), why, Advice(error)));
  };
  const addrinfo hints{.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const bool any = wanted.host.empty();
  const int code =
      getaddrinfo(any ? nullptr : wanted.host.c_str(), std::to_string(wanted.port).c_str(), &hints, &found);
  if (code != 0) throw fail(gai_strerror(code), 0);
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> candidates(found, freeaddrinfo);

  int error = EADDRNOTAVAIL;
  for (const int family : any ? std::array{AF_INET6, AF_INET} : std::array{AF_INET, AF_INET6}) {
    for (const addrinfo* candidate = found; candidate != nullptr; candidate = candidate->ai_next) {
      if (candidate->ai_family != family) continue;
      if (const int fd = TryListen(*candidate); fd >= 0) return Describe(fd);
      error = errno;
      // Falling back would leave half of the clients talking to the other program.
      if (error == EADDRINUSE) throw fail(std::generic_category().message(error), error);
    }
  }
  throw fail(std::generic_category().message(error), error);
}

}  // namespace podstall::serve
