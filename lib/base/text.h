#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace podstall {

// Makes text from the cluster or a user safe for a terminal, a log or the API: one line of valid
// UTF-8. White space becomes a space, terminal escape sequences go, and other control characters,
// direction overrides and broken bytes become U+FFFD. Text above `max_bytes` is cut at a character
// and ends in "...", within the limit.
[[nodiscard]] std::string Printable(std::string_view text, size_t max_bytes = std::string::npos);

// `word` as one argument of a POSIX shell command: made printable, and quoted unless it is plain.
[[nodiscard]] std::string ShellQuote(std::string_view word);

// Matches all of `text` against a pattern in which * stands for any run of characters.
[[nodiscard]] bool GlobMatch(std::string_view pattern, std::string_view text);

[[nodiscard]] inline bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// For a few characters. Unlike find, it is inlined.
[[nodiscard]] inline bool Contains(std::string_view characters, char character) {
  return std::ranges::find(characters, character) != characters.end();
}

[[nodiscard]] inline bool OneOf(std::string_view text, std::initializer_list<std::string_view> choices) {
  for (const auto choice : choices) {
    if (text == choice) return true;
  }
  return false;
}

// Whether a host is "localhost" or a loopback address.
[[nodiscard]] bool IsLoopback(const std::string& host);

[[nodiscard]] std::string Join(std::span<const std::string> parts, std::string_view separator);

// Empty unless all of `text` is one finite number that fits. `base` is for integers, and is 10 if left out.
template <class Number>
[[nodiscard]] std::optional<Number> ParseNumber(std::string_view text, auto... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  if (error != std::errc{} || end != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

// "1 Pod", "2 Pods".
[[nodiscard]] inline std::string Counted(size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace podstall
