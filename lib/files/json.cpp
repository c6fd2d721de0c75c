#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.h"
#include "files/failures.h"
#include "files/json_marks.h"
#include "files/readers.h"

namespace podstall::files {
namespace {

constexpr ByteSet kJsonSpace(" \t\r\n");
constexpr ByteSet kInWord = ByteSet(" \t\r\n\"{}[],:/").Others();

// simdjson refuses a whole number beyond 64 bits, as the schema of a custom resource may have for a maximum.
bool IsHugeInteger(std::string_view word) {
  constexpr size_t kLength = 20;
  return word.size() >= kLength && word.find_first_not_of("-0123456789") == std::string_view::npos;
}

// The last byte of `text` that is not space.
char LastByteOf(std::string_view text, char otherwise) {
  while (!text.empty() && kJsonSpace.Has(text.back())) text.remove_suffix(1);
  return text.empty() ? otherwise : text.back();
}

}  // namespace

void JsonDocuments::SkipSpace() {
  while (const size_t end = std::max(text_.Skip(0, kJsonSpace), EndOfComment(0))) text_.Consume(end);
}

bool JsonDocuments::Take(char mark) {
  SkipSpace();
  if (text_.At(0) != mark) return false;
  text_.Consume(1);
  return true;
}

void JsonDocuments::ReadSequence(char closing, auto read_one) {
  if (Take(closing)) return;
  do {
    SkipSpace();
    read_one();
  } while (Take(','));
  if (!Take(closing)) Refuse(0, fmt::format("expected ',' or '{}'", closing));
}

void JsonDocuments::Read() {
  const size_t line = text_.line();
  values_ = 0;
  if (Take('{')) return ReadMembers(line);
  if (!Take('[')) return collector_.Document(ReadValue(), line);
  collector_.BeginItems({});
  ReadItems();
  collector_.Document(parser_.Parse("[]").value(), line);
}

void JsonDocuments::ReadMembers(size_t line) {
  std::string members;  // With an empty list for the items.
  bool had_items = false;
  const auto document = [&] { return parser_.Parse("{" + members + "}").value(); };
  ReadSequence('}', [&] {
    if (text_.At(0) != '"') Refuse(0, "expected a key in double quotes");
    ++values_;
    const bool is_items = Text(ReadValue()) == "items";
    members.append(members.empty() ? "" : ",").append(json_).append(":");
    if (!Take(':')) Refuse(0, "expected ':'");
    if (is_items && Take('[')) {
      members += "[]";
      if (!std::exchange(had_items, true)) collector_.BeginItems(document());
      return ReadItems();
    }
    SkipSpace();
    ReadValue();
    members += json_;
    if (members.size() > kMaxPartBytes) throw PartTooLarge();
  });
  collector_.Document(document(), line);
}

void JsonDocuments::ReadItems() {
  const size_t outside = values_;
  ReadSequence(']', [&] {
    const size_t line = text_.line();
    values_ = 0;
    collector_.Item(ReadValue(), line);
  });
  values_ = outside;
}

model::Json JsonDocuments::ReadValue() {
  const size_t size = CopyValue();
  const auto value = values_ > kMaxValues ? std::nullopt : parser_.Parse(json_);
  if (!value) RefuseValue(size);
  text_.Consume(size);
  return *value;
}

// Copies the value to `json_` without its comments, and gives its size in the text. It stops early beyond a
// limit, and at what no value can hold, so that a broken one does not take in the rest of the file.
size_t JsonDocuments::CopyValue() {
  json_.clear();
  size_t at = 0, copied = 0, depth = 0, values = values_;
  const auto copy = [&](size_t end, std::string_view addition) {
    json_.append(text_.pending().substr(copied, end - copied)).append(addition);
    copied = at;
  };
  char last_copied = ':';
  JsonMarks marks(text_, /*strings_too=*/text_.At(0) == '"');
  do {
    const size_t start = marks.Next();
    const char mark = text_.At(start);
    const auto last = [&] { return LastByteOf(text_.pending().substr(copied, start - copied), last_copied); };
    at = start + 1;
    if (marks.InString()) break;
    if (mark == '{' || mark == '[') {
      if (const char next = text_.At(at); next != '}' && next != ']') ++values;
      if (++depth > kMaxDepth) break;
      if (const char before = last(); before != ':' && before != ',' && before != '[') break;
    } else if (mark == '}' || mark == ']') {
      if (depth > 0) --depth;
    } else if (kInWord.Has(mark)) {
      marks.SkipTo(at = text_.Skip(at, kInWord));
      if (IsHugeInteger(text_.pending().substr(start, at - start))) copy(at, ".0");
    } else {
      const size_t end = EndOfComment(start);
      if (end == start) break;
      last_copied = last();
      marks.SkipTo(at = end);
      copy(start, " ");
    }
  } while (depth > 0 && !marks.HasTooMany(values));
  at = std::min(at, text_.pending().size());
  copy(at, "");
  depth_ = depth;
  values_ = values + marks.commas();
  return at;
}

// `from` itself if no comment begins there, or if it is never closed.
size_t JsonDocuments::EndOfComment(size_t from) {
  if (text_.At(from) != '/') return from;
  const char kind = text_.At(from + 1);
  size_t at = from + 2;
  for (; (kind == '/' || kind == '*') && !text_.EndsAt(at); ++at) {
    if (kind == '/' && text_.At(at) == '\n') return at;
    if (kind == '*' && text_.At(at) == '*' && text_.At(at + 1) == '/') return at + 2;
  }
  return kind == '/' ? at : from;
}

// simdjson does not say where an error is, so nlohmann/json is asked for the place and the words.
void JsonDocuments::RefuseValue(size_t size) {
  size_t offset = 0;
  std::string why = "a number is out of range";
  try {
    std::ignore = nlohmann::json::parse(text_.pending().substr(0, size), nullptr, /*allow_exceptions=*/true,
                                        /*ignore_comments=*/true);
    offset = values_ > kMaxValues ? size : 0;
  } catch (const nlohmann::json::parse_error& error) {
    offset = std::min(error.byte - 1, size);
    // What comes before the dash is the library's own code and a position within the value.
    why = error.what();
    if (const auto dash = why.find(" - "); dash != std::string::npos) why.erase(0, dash + 3);
  } catch (const nlohmann::json::out_of_range&) {
    offset = 0;  // It has no place.
  }
  if (offset == size && depth_ > kMaxDepth)
    throw Error(fmt::format("nested deeper than the limit of {} levels", kMaxDepth));
  if (offset == size && values_ > kMaxValues)
    throw Error(fmt::format("one object holds more than the limit of {} values", kMaxValues));
  Refuse(offset, Printable(why, 120));
}

void JsonDocuments::Refuse(size_t offset, std::string_view why) {
  const bool at_end = text_.EndsAt(offset);
  const bool cut_off = at_end || (text_.At(offset) != '}' && text_.At(offset) != ']' &&
                                  text_.EndsAt(text_.Skip(offset + 1, kJsonSpace)));
  constexpr size_t kLongestCharacter = 4;
  const auto seen = text_.Peek(offset + kLongestCharacter);
  const bool is_utf8 = utf8::find_invalid(seen.begin(), seen.end()) > seen.begin() + offset;
  text_.Consume(seen.substr(0, offset).rfind('\n') + 1);
  const size_t line = text_.line() - (text_.EndsAt(0) && text_.at_line_start() ? 1 : 0);
  if (cut_off) throw SyntaxError(CutOff(fmt::format("the JSON ends unfinished at line {}", line)), line);
  if (!is_utf8) throw SyntaxError(NotUtf8(line), line);
  throw SyntaxError(Error(fmt::format("line {}: not valid JSON: {}", line, why)), line);
}

}  // namespace podstall::files
