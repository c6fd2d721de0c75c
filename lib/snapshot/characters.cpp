#include "snapshot/characters.h"

#include <absl/strings/str_replace.h>
#include <utf8.h>

#include <algorithm>

namespace podstall::snapshot {
namespace {

// A log may hold any bytes, and so may a message that passed through a Windows code page. Names and
// fields are ASCII, so such a byte is no reason to refuse the file. A0 is those code pages' no-break space.
void MaskBrokenUtf8(std::string& text) {
  for (auto at = text.begin(); (at = utf8::find_invalid(at, text.end())) != text.end();)
    *at = *at == '\xA0' ? ' ' : '?';
}

// Web pages and chats indent with spaces that YAML and JSON do not take for any.
void UsePlainSpaces(std::string& text) {
  absl::StrReplaceAll({{"\u00A0", " "},
                       {"\u2002", " "},
                       {"\u2003", " "},
                       {"\u2007", " "},
                       {"\u202F", " "},
                       {"\u3000", " "},
                       {"\u200B", ""}},
                      &text);
}

}  // namespace

void MendCharacters(std::string& text) {
  MaskBrokenUtf8(text);
  if (MayHaveOddSpaces(text)) UsePlainSpaces(text);
}

bool MayHaveOddSpaces(std::string_view text) {
  constexpr std::string_view kFirstBytes = "\xC2\xE2\xE3";  // Of those in UsePlainSpaces.
  return std::ranges::any_of(kFirstBytes,
                             [&](char byte) { return text.find(byte) != std::string_view::npos; });
}

}  // namespace podstall::snapshot
