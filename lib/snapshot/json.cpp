#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <istream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/view_buffer.h"
#include "snapshot/assembler.h"
#include "snapshot/failures.h"

namespace podstall::snapshot {
namespace {

using nlohmann::json;

// The member names are those that nlohmann's SAX interface asks for.
class JsonHandler {
 public:
  // `line` tells which line the parser has reached.
  JsonHandler(Sink& sink, std::function<size_t()> line) : sink_(sink), line_(std::move(line)) {}

  bool null() { return Put(nullptr); }
  bool boolean(bool value) { return Put(value); }
  bool number_integer(int64_t value) { return Put(value); }
  bool number_unsigned(uint64_t value) { return Put(value); }
  bool number_float(double value, const std::string& /*text*/) { return Put(value); }
  bool string(const std::string& value) { return Put(value); }
  bool binary(const json::binary_t& /*value*/) { return Put(nullptr); }
  bool start_object(size_t /*size*/) { return Open(json::object()); }
  bool start_array(size_t /*size*/) { return Open(json::array()); }
  bool end_object() { return Close(); }
  bool end_array() { return Close(); }

  bool key(const std::string& name) {
    open_.back().key = name;
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const json::exception& error) {
    // What comes before the dash is the library's own code and a position within one document.
    const std::string_view text = error.what();
    const auto dash = text.find(" - ");
    problem_ = Printable(dash == std::string_view::npos ? text : text.substr(dash + 3), 120);
    return false;
  }

  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  struct OpenValue {
    json value;
    std::string key;  // Of the member being read.
    size_t line = 0;  // Set for a document or an item.
  };

  [[nodiscard]] bool ExpectsItem() const {
    return open_.back().value.is_array() &&
           (open_.size() == 1 || (open_.size() == 2 && open_.front().key == "items"));
  }

  bool Put(json value, size_t line = 0) {
    if (open_.empty() || ExpectsItem()) {
      values_ = 0;
      if (line == 0) line = line_();
      open_.empty() ? sink_.Document(value, line) : sink_.Item(value, line);
      return true;
    }
    if (++values_ > kMaxValues) throw TooManyValues();
    auto& [parent, key, parent_line] = open_.back();
    (parent.is_array() ? parent.emplace_back() : parent[std::move(key)]) = std::move(value);
    return true;
  }
  bool Open(json empty) {
    if (open_.size() >= kMaxDepth) throw TooDeep();
    open_.push_back({.value = std::move(empty), .line = open_.empty() || ExpectsItem() ? line_() : 0});
    return true;
  }
  bool Close() {
    auto closed = std::move(open_.back());
    open_.pop_back();
    return Put(std::move(closed.value), closed.line);
  }

  Sink& sink_;
  std::function<size_t()> line_;
  std::vector<OpenValue> open_;
  size_t values_ = 0;  // Since the last item or document.
  std::string problem_;
};

// Skips what may come between two values: space, "---", and the byte-order mark of an appended file.
size_t SkipSeparators(std::string_view text, size_t at) {
  while (true) {
    at = std::min(text.find_first_not_of(" \t\r\n", at), text.size());
    if (!OneOf(text.substr(at, 3), {"---", "\xEF\xBB\xBF"})) return at;
    at += 3;
  }
}

}  // namespace

void ParseJson(std::string_view text, size_t first_line, Sink& sink) {
  size_t counted = 0;
  const auto line_at = [&](size_t at) {
    first_line += static_cast<size_t>(std::ranges::count(text.substr(counted, at - counted), '\n'));
    counted = at;
    return first_line;
  };
  for (size_t at = SkipSeparators(text, 0); at < text.size(); at = SkipSeparators(text, at)) {
    ViewBuffer buffer(text.substr(at));
    std::istream stream(&buffer);
    JsonHandler handler(sink, [&] { return line_at(at + buffer.consumed() - 1); });
    const bool whole = json::sax_parse(stream, &handler, json::input_format_t::json, /*strict=*/false,
                                       /*ignore_comments=*/true);
    at += buffer.consumed();
    if (whole) continue;

    const auto line = line_at(at - 1);
    if (stream.eof() || SkipSeparators(text, at) == text.size()) {
      const bool closed = text.substr(0, at).ends_with('}') || text.substr(0, at).ends_with(']');
      if (stream.eof() || !closed)
        throw SyntaxError(CutOff(fmt::format("the JSON ends unfinished at line {}", line)), line);
    }
    throw SyntaxError(Error(fmt::format("line {}: not valid JSON: {}", line, handler.problem())), line);
  }
}

}  // namespace podstall::snapshot
