#pragma once

#include <string>
#include <string_view>

namespace podstall::snapshot {

// Masks bytes that are no UTF-8, and turns the spaces of web pages into plain ones.
void MendCharacters(std::string& text);

// False if MendCharacters would leave `text` as it is, provided that it is UTF-8.
[[nodiscard]] bool MayHaveOddSpaces(std::string_view text);

}  // namespace podstall::snapshot
