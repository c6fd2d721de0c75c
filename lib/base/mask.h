#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Keeps passwords out of what podstall prints, which lands in CI logs and chats. It goes by the look of the
// text, so mask before cutting: half a URL no longer shows where its password ends.
namespace podstall {

inline constexpr std::string_view kMask = "***";

// Whether a variable, flag, header or key of this name is likely to hold a secret: DB_PASSWORD and
// --api-key do, but DB_PASSWORD_FILE and secretName only say where one is.
[[nodiscard]] bool LooksSecret(std::string_view name);

// The passwords of URLs and DSNs in `text`, and the values that it gives to secret-looking names.
[[nodiscard]] std::vector<std::string> SecretsIn(std::string_view text);

// `text` with kMask in place of those, and of each of `known` wherever it stands.
[[nodiscard]] std::string Masked(std::string_view text, std::span<const std::string> known = {});

}  // namespace podstall
