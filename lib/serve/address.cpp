#include "serve/address.h"

#include <fmt/core.h>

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

}  // namespace podstall::serve
