#pragma once

#include <string>
#include <string_view>
#include <vector>

// Who may ask.
namespace podstall::ui {

// Whether a Host header names loopback or one of `allowed`, on any port. Any other name may be one that a
// foreign page has pointed at this address, to read the answers with the browser's help.
[[nodiscard]] bool IsAllowedHost(std::string_view header, const std::vector<std::string>& allowed);

// The token in a file, without the white space around it. Throws Error if there is none, or one that is
// easily guessed or that no header can carry.
[[nodiscard]] std::string ReadToken(const std::string& path);

// Whether an Authorization header is "Bearer TOKEN". The time taken tells nothing of the token.
[[nodiscard]] bool Bears(std::string_view header, std::string_view token);

}  // namespace podstall::ui
