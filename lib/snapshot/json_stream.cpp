#include "snapshot/json_stream.h"

#include <simdjson.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

#include "snapshot/characters.h"
#include "snapshot/members.h"

namespace podstall::snapshot {
namespace {

namespace dom = simdjson::dom;

static_assert(Input::kPadding >= simdjson::SIMDJSON_PADDING);

size_t CountValues(const PlainJson& value) {
  size_t count = 1;
  ForEachChild(value, [&](std::string_view /*key*/, const PlainJson& child) { count += CountValues(child); });
  return count;
}

bool HasKeyTwice(dom::object object) {
  thread_local std::vector<std::string_view> keys;
  keys.clear();
  for (const auto member : object) keys.push_back(member.key);
  std::ranges::sort(keys);
  return std::ranges::adjacent_find(keys) != keys.end();
}

// At any depth that is ever read. Of two members with one key, simdjson finds the first and ParseJson the
// last.
bool RepeatsKey(dom::element value) {
  const auto repeats = [](dom::element child) {
    return (child.is_object() || child.is_array()) && RepeatsKey(child);
  };
  if (dom::array array; value.get(array) == simdjson::SUCCESS) {
    for (const auto element : array) {
      if (repeats(element)) return true;
    }
    return false;
  }
  const dom::object object = value.get_object().value_unsafe();
  std::string_view previous;
  bool ascending = true;  // As kubectl writes them.
  for (const auto [key, child] : object) {
    // A key ends in a zero byte, and the first character mostly decides.
    ascending = ascending && (previous.empty() ? !key.empty() : previous[0] < *key.data() || previous < key);
    previous = key;
    if (key != "managedFields" && repeats(child)) return true;
  }
  return !ascending && HasKeyTwice(object);
}

// simdjson wants a whole document in memory, so this finds where each item of a list ends, and has it parse
// them one by one. Offsets count from the first byte that is not consumed.
class JsonStream {
 public:
  JsonStream(Input input, size_t line, Collector& collector)
      : input_(std::move(input)), collector_(collector), place_{line, true} {
    // What comes near ParseJson's limits is left for it to judge.
    if (parser_.allocate(0, kMaxDepth / 2) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  Unread Run() && {
    do {
      Consume(SkipSpace(0));
      start_ = place_;
    } while (ReadDocument());

    // The reader goes on after an error at a line that begins with a brace, so keep what begins a line.
    const bool own_line = start_.begins_line && start_.line > 1;
    auto before = (own_line ? "\n" : " ") + opening_;
    if (!opening_.empty()) {
      before.append(place_.line - start_.line - static_cast<size_t>(std::ranges::count(opening_, '\n')),
                    '\n');
      if (!place_.begins_line) before += ' ';
    }
    auto text = std::move(input_).Rest();
    text.insert(0, before);
    return {std::move(text), start_.line - (own_line ? 1 : 0), error_};
  }

 private:
  static constexpr size_t kBroken = std::string_view::npos;

  struct Place {
    size_t line;
    bool begins_line;
  };
  struct Parsed {
    dom::element value;
    std::string_view text;
  };

  // These return false where the stream has to stop, having consumed nothing that the collector lacks.

  bool ReadDocument() {
    const bool is_array = At(0) == '[';
    if (!is_array && At(0) != '{') return false;
    const size_t end = is_array ? FirstItem(0) : EndOfObject(1, /*stop_at_items=*/true);
    if (end == kBroken) return false;
    const auto text = input_.pending().substr(0, end);
    if (text.back() == '}') return Finish(ParseCopy(text), end);

    if (!ParseCopy(std::string(text) + (is_array ? "]" : "]}"))) return false;
    opening_ = text;
    Consume(end);
    while (!opening_.empty()) {
      if (!ReadItem(is_array)) return false;
    }
    return true;
  }

  // An error's message quotes the text back to the last string. So an item is taken only once the next has
  // come to its first string, or the document has ended well.
  bool ReadItem(bool in_array) {
    if (const size_t guess = GuessEnd(); guess != kBroken) {
      // Only the whole item parses as one object, so a wrong guess cannot pass.
      if (const auto item = ParseItem(guess))
        return GiveItem(item) && GoOn(guess, SkipSpace(SkipSpace(guess) + 1));
    }
    const size_t end = EndOfObject(1);
    if (end == kBroken) return false;
    const size_t after = SkipSpace(end);
    if (At(after) == ',') {
      const size_t next = SkipSpace(after + 1);
      return At(next) == '{' && At(SkipSpace(next + 1)) == '"' && GiveItem(ParseItem(end)) && GoOn(end, next);
    }
    const size_t last = At(after) != ']' ? kBroken : in_array ? after + 1 : EndOfObject(after);
    if (last == kBroken) return false;
    const auto without_items = opening_ + std::string(input_.pending().substr(after, last - after));
    return ParseCopy(without_items) && GiveItem(ParseItem(end)) && Finish(ParseCopy(without_items), last);
  }

  // Moves from an item to the next, and notes what the text looks like between them.
  bool GoOn(size_t end, size_t next) {
    constexpr size_t kTellingBytes = 32;  // Such as "apiVersion":"v1","kind":"Pod"
    const size_t key = SkipSpace(next + 1);
    joint_ = input_.pending().substr(end - 1, key - end + 1 + kTellingBytes);
    joint_.erase(joint_.find_last_not_of(" \t\r\n") + 1);
    last_size_ = next;
    Consume(next);
    return true;
  }

  // Looking for the last joint again is ten times as fast as EndOfObject.
  size_t GuessEnd() {
    const size_t reach = 2 * last_size_ + joint_.size();
    while (input_.pending().size() < reach && input_.More()) {
    }
    if (joint_.empty()) return kBroken;
    // Siblings follow each other, and differ little in size.
    constexpr size_t kLeeway = 256;
    const auto text = input_.pending().substr(0, reach);
    const size_t near = std::min(text.size(), last_size_ - std::min(last_size_, kLeeway));
    for (const auto part : {text.substr(near, near > 0 ? 2 * kLeeway : 0), text}) {
      if (const void* found = memmem(part.data(), part.size(), joint_.data(), joint_.size()))
        return static_cast<size_t>(static_cast<const char*>(found) - text.data()) + 1;
    }
    return kBroken;
  }

  bool GiveItem(const std::optional<Parsed>& item) {
    return item && Give([&] {
             if (RepeatsKey(item->value) || !collector_.PlainItem(PlainJson(item->value), place_.line))
               collector_.Item(nlohmann::json::parse(item->text), place_.line);
           });
  }

  bool Finish(const std::optional<Parsed>& document, size_t end) {
    if (!document || !Give([&] { ParseJson(document->text, start_.line, collector_); })) return false;
    opening_.clear();
    Consume(end);
    return true;
  }

  bool Give(auto give) {
    try {
      give();
    } catch (const Error&) {
      error_ = std::current_exception();
    }
    return !error_;
  }

  // `text` must be followed by padding. The result is valid until the next.
  std::optional<Parsed> Parse(std::string_view text) {
    dom::element value;
    if (parser_.parse(text.data(), text.size(), /*realloc_if_needed=*/false).get(value) != simdjson::SUCCESS)
      return std::nullopt;
    const bool too_many = text.size() > kMaxValues && CountValues(PlainJson(value)) > kMaxValues / 2;
    return too_many ? std::nullopt : std::optional(Parsed{value, text});
  }

  std::optional<Parsed> ParseItem(size_t size) {
    const auto text = input_.pending().substr(0, size);
    const auto item = MayHaveOddSpaces(text) ? std::nullopt : Parse(text);
    return item ? item : ParseCopy(text);
  }

  std::optional<Parsed> ParseCopy(std::string_view text) {
    copy_ = text;
    MendCharacters(copy_);
    const size_t size = copy_.size();
    copy_.append(Input::kPadding, ' ');
    return Parse({copy_.data(), size});
  }

  // Past the brace that closes the object in which `from` lies. With `stop_at_items`, at the first of its
  // items instead, if it has any.
  size_t EndOfObject(size_t from, bool stop_at_items = false) {
    constexpr std::string_view kItems = "\"items\"";
    for (size_t depth = 1; depth > 0;) {
      const size_t found = Find(from, "\"{}");
      const char mark = At(found);
      from = mark == '"' ? EndOfString(found + 1) : found + 1;
      if (mark == '\0' || from == kBroken) return kBroken;
      if (mark == '{') ++depth;
      if (mark == '}') --depth;
      if (!stop_at_items || depth != 1 || input_.pending().substr(found, from - found) != kItems) continue;
      const size_t colon = SkipSpace(from);
      const size_t item = At(colon) == ':' ? FirstItem(SkipSpace(colon + 1)) : kBroken;
      if (item != kBroken) return item;
    }
    return from;
  }

  size_t FirstItem(size_t bracket) {
    if (At(bracket) != '[') return kBroken;
    const size_t item = SkipSpace(bracket + 1);
    return At(item) == '{' ? item : kBroken;
  }

  size_t EndOfString(size_t from) {
    for (;; from += 2) {
      from = Find(from, "\"\\");
      if (At(from) == '"') return from + 1;
      if (At(from) == '\0' || At(from + 1) == '\0') return kBroken;
    }
  }

  // The first of `marks`, a zero byte, or the end.
  size_t Find(size_t from, const char* marks) {
    do {
      from += std::strcspn(input_.pending().data() + from, marks);
    } while (from == input_.pending().size() && input_.More());
    return from;
  }

  size_t SkipSpace(size_t from) {
    do {
      from += std::strspn(input_.pending().data() + from, " \t\r\n");
    } while (from == input_.pending().size() && input_.More());
    return from;
  }

  // Zero at the end. `offset` is at most one past what has arrived.
  char At(size_t offset) {
    return offset < input_.pending().size() || input_.More() ? input_.pending()[offset] : '\0';
  }

  void Consume(size_t count) {
    if (count == 0) return;
    const auto text = input_.pending().substr(0, count);
    place_ = {place_.line + CountLines(text), text.back() == '\n'};
    input_.Consume(count);
  }

  // In pieces whose count fits a byte, which the compiler does 16 bytes at a time.
  static size_t CountLines(std::string_view text) {
    constexpr size_t kPiece = 240;
    size_t lines = 0;
    for (size_t at = 0; at < text.size(); at += kPiece) {
      uint8_t in_piece = 0;
      for (const char character : text.substr(at, kPiece)) in_piece += character == '\n' ? 1 : 0;
      lines += in_piece;
    }
    return lines;
  }

  Input input_;
  Collector& collector_;
  dom::parser parser_;
  std::string copy_;
  Place place_;          // Of the first byte that is not consumed.
  Place start_{};        // Of the current document.
  std::string opening_;  // Of the current document up to its first item, while its items are read.
  std::string joint_;    // From the end of the last item into the present one.
  size_t last_size_ = 0;
  std::exception_ptr error_;
};

}  // namespace

Unread StreamJson(Input input, size_t line, Collector& collector) {
  return JsonStream(std::move(input), line, collector).Run();
}

}  // namespace podstall::snapshot
