#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Masks what looks like a secret, in text that is only of use whole, such as a log. It cannot be complete:
// for the values of a spec, see harmless.h. Mask before cutting, since half a URL no longer shows where its
// password ends.
namespace podstall {

inline constexpr std::string_view kMask = "***";

// Whether a variable, flag, header or key of this name is likely to hold a secret: DB_PASSWORD and
// --api-key do, but DB_PASSWORD_FILE and secretName only say where one is.
[[nodiscard]] bool LooksSecret(std::string_view name);

// The passwords of URLs and DSNs in `text`, and the values that it gives to secret-looking names.
[[nodiscard]] std::vector<std::string> SecretsIn(std::string_view text);

// `text` with kMask in place of those.
[[nodiscard]] std::string Masked(std::string_view text);

// For what a container wrote, which may have several lines. It also masks long runs of random characters, and
// each of `known` wherever it stands.
[[nodiscard]] std::string MaskedOutput(std::string_view text, std::span<const std::string> known);

// `parts` are views into `text`, and may overlap.
[[nodiscard]] std::string MaskParts(std::string_view text, std::vector<std::string_view> parts);

}  // namespace podstall
