#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "serve/listener.h"

// Who may ask.
namespace podstall::ui {

// Whether a Host header names loopback or one of `allowed`, on any port. Any other name may be one that a
// foreign page has pointed at this address, to read the answers with the browser's help.
[[nodiscard]] bool IsAllowedHost(std::string_view header, const std::vector<std::string>& allowed);

// The token in a file, without the white space around it. Throws Error if there is none, or one that is
// easily guessed or that no header can carry.
[[nodiscard]] std::string ReadToken(const std::string& path);

// One that cannot be guessed, and that needs no escaping in an address.
[[nodiscard]] std::string RandomToken();

// Whether the request has "Authorization: Bearer TOKEN" or ?token=TOKEN. The time taken tells nothing of the
// token. A cookie would not do, since browsers send it to every port of the host.
[[nodiscard]] bool Bears(const serve::IncomingRequest& request, std::string_view token);

}  // namespace podstall::ui
