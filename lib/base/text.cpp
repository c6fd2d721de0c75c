#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <arpa/inet.h>
#include <fnmatch.h>
#include <utf8.h>

#include <algorithm>

namespace podstall {
namespace {

constexpr char32_t kReplacement = 0xFFFD;
constexpr std::string_view kEllipsis = "...";

bool IsContinuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

// Removes one character from the front of `text`, or one byte if it is not valid UTF-8 there.
char32_t TakeCharacter(std::string_view& text) {
  const std::string_view head = text.substr(0, 4);  // The longest character.
  const char* next = head.begin();
  const bool valid = utf8::find_invalid(head.begin(), head.end()) != head.begin();
  const char32_t character = valid ? utf8::unchecked::next(next) : kReplacement;
  text.remove_prefix(valid ? next - head.begin() : 1);
  return character;
}

// Removes what follows ESC in a control sequence, such as a colour. False if `text` holds none.
bool TakeControlSequence(std::string_view& text) {
  if (!text.starts_with('[')) return false;
  const auto* last = std::find_if(text.begin() + 1, text.end(), [](char c) { return c < 0x20 || c > 0x3F; });
  if (last == text.end() || *last < 0x40 || *last > 0x7E) return false;
  text = {last + 1, text.end()};
  return true;
}

bool IsLineSpace(char32_t c) { return (c >= '\t' && c <= '\r') || c == 0x85 || c == 0x2028 || c == 0x2029; }

bool IsControl(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

bool IsOdd(char c) { return static_cast<uint8_t>(c - ' ') > '~' - ' '; }

// Without an early exit, so that the compiler looks at many bytes at a time.
bool IsPlainAscii(std::string_view text) {
  uint8_t odd = 0;
  for (const char c : text) odd |= IsOdd(c) ? 1 : 0;
  return odd == 0;
}

}  // namespace

std::string Printable(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes && IsPlainAscii(text)) return std::string(text);
  std::string result;
  result.reserve(std::min(text.size(), max_bytes));
  while (!text.empty() && result.size() <= max_bytes) {
    const auto head = text.substr(0, std::max<size_t>(max_bytes - result.size(), 1));
    if (const auto* odd = std::find_if(head.begin(), head.end(), IsOdd); odd != head.begin()) {
      result.append(head.begin(), odd);
      text = {odd, text.end()};
      continue;
    }
    const char32_t character = TakeCharacter(text);
    if (character == 0x1B && TakeControlSequence(text)) continue;
    utf8::append(IsLineSpace(character) ? U' ' : IsControl(character) ? kReplacement : character, result);
  }
  if (result.size() <= max_bytes) return result;
  const auto mark = kEllipsis.substr(0, max_bytes);
  size_t end = max_bytes - mark.size();
  while (end > 0 && IsContinuation(result[end])) --end;
  result.resize(end);
  return result.append(mark);
}

std::string ShellQuote(std::string_view word) {
  std::string text = Printable(word);
  const auto plain = [](char c) { return absl::ascii_isalnum(c) || Contains("_-./:=@,+%", c); };
  if (!text.empty() && std::ranges::all_of(text, plain)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string_view{"'\\''"} : std::string_view{&c, 1};
  return quoted + "'";
}

bool GlobMatch(std::string_view pattern, std::string_view text) {
  if (!Contains(pattern, "*")) return pattern == text;
  return fnmatch(std::string(pattern).c_str(), std::string(text).c_str(), FNM_NOESCAPE) == 0;
}

bool IsLoopback(const std::string& host) {
  in_addr v4{};
  return OneOf(host, {"localhost", "::1"}) || (inet_pton(AF_INET, host.c_str(), &v4) == 1 &&
                                               ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

std::string Join(std::span<const std::string> parts, std::string_view separator) {
  return absl::StrJoin(parts, {separator.data(), separator.size()});
}

}  // namespace podstall
