#include "yaml/reader.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <istream>
#include <map>
#include <streambuf>
#include <utility>

#include "base/text.h"

namespace podstall::yaml {
namespace {

using Kind = Value::Kind;

constexpr size_t kBytesPerValue = 64;
constexpr size_t kMaxQuoted = 60;
constexpr const char* kKeyIsNoWord =
    "a key must be a plain word; look for a stray colon, and if this is a {{ template }}, render it first";

Place PlaceOf(const YAML::Mark& mark) { return {std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1}; }

[[noreturn]] void Misuse(Place place, const std::string& text) {
  throw Fault(Fault::Kind::kMisuse, place, text);
}

// Refuses what yaml-cpp would misread without an error. It takes some control characters for the end
// of the file, and a key after a tab for one that is not indented.
void CheckCharacters(std::string_view text) {
  Place place;
  bool in_comment = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t')
      Misuse(place, "a control character; save the file as plain text");
    if (c == '\t' && place.column == 1 && !text.starts_with('{')) {
      const size_t next = text.find_first_not_of(" \t", at);
      if (next != std::string_view::npos && text[next] != '#' && text[next] != '\n')
        Misuse(place, "a tab indents this line; YAML takes only spaces");
    }
    in_comment = c == '#' || (in_comment && c != '\n');
    if (!in_comment && text.substr(at).starts_with("\xC2\xA0"))
      Misuse(place, "a no-break space, as web pages leave when copied; type an ordinary space");
    place = c == '\n' ? Place{place.line + 1, 1} : Place{place.line, place.column + 1};
  }
}

// `problem` is the parser's message.
std::string WithFix(std::string_view problem, std::string_view text) {
  const auto with = [&](std::string_view fix) { return fmt::format("{}; {}", Printable(problem, 120), fix); };
  if (Contains(problem, "EOF in scalar")) return "a quote after this place is never closed; close it";
  if (Contains(text, "```")) return with("remove the lines of ``` around it");
  if (Contains(problem, "anchor") || Contains(problem, "alias"))
    return with("quote a value that begins with * or &");
  if (Contains(problem, "escape")) return with("put a value with backslashes in single quotes");
  if (Contains(problem, "flow")) return with("close the bracket, and quote values that hold , [ ] { or }");
  if (Contains(problem, "tab")) return with("indent with spaces");
  if (Contains(text, " // ") || Contains(text, "\n//"))
    return with("begin comments with #, and check the indentation");
  return with("check the indentation, and quote values that hold a colon");
}

// Lets the parser, which wants a stream, read text in place.
struct ViewBuffer : std::streambuf {
  explicit ViewBuffer(std::string_view text) {
    // A stream buffer takes mutable pointers, though reading writes nothing through them.
    auto* begin = const_cast<char*>(text.data());
    setg(begin, begin, begin + text.size());
  }
};

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const Options& options) : options_(options) {}

  [[nodiscard]] Place last_place() const { return last_place_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a token that it cannot place, such as a stray comma, yaml-cpp reports empty documents forever.
    if (std::exchange(document_start_, mark.pos) == mark.pos) {
      throw Fault(Fault::Kind::kSyntax, PlaceOf(mark),
                  "not valid YAML: a stray character; remove it, or put the value in quotes");
    }
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Open(Kind::kNull, mark, "", anchor);
    Close();
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (BeginsAppendedObject(text)) {
      Close();
      Open(Kind::kMap, mark, "", YAML::NullAnchor);
    }
    Value& value = Open(Kind::kScalar, mark, tag, anchor);
    value.text = text;
    value.bytes += text.size();
    value.plain = tag == "?" || tag.ends_with(":int") || tag.ends_with(":float") || tag.ends_with(":bool");
    Close();
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Misuse(PlaceOf(mark), "an alias inside its own anchor; write the value out");
    CountValues(*found->second, PlaceOf(mark));
    CountAliasBytes(*found->second, PlaceOf(mark));
    Add(found->second);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(Kind::kList, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(Kind::kMap, mark, tag, anchor);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct OpenValue {
    Value value;
    YAML::anchor_t anchor = YAML::NullAnchor;
  };

  [[nodiscard]] bool ExpectsKey() const {
    if (open_.empty()) return false;
    const Value& parent = open_.back().value;
    return parent.kind == Kind::kMap && parent.keys.size() == parent.items.size();
  }

  [[nodiscard]] bool ExpectsItem() const {
    if (!options_.on_item || open_.back().value.kind != Kind::kList) return false;
    const auto& root_keys = open_.front().value.keys;
    return open_.size() == 1 ||
           (open_.size() == 2 && !root_keys.empty() && root_keys.back()->text == "items");
  }

  // An object that was appended to a file with >> has no "---" before it, so it shows as a repeated key.
  [[nodiscard]] bool BeginsAppendedObject(std::string_view key) const {
    return options_.on_item && open_.size() == 1 && ExpectsKey() && OneOf(key, {"apiVersion", "kind"}) &&
           std::ranges::any_of(open_.front().value.keys, [&](const auto& seen) { return seen->text == key; });
  }

  Value& Open(Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    const Place place = last_place_ = PlaceOf(mark);
    // The selector !canary is a tag on an empty value, which would select everything.
    if (options_.strict && !OneOf(tag, {"", "?", "!"}) && !tag.starts_with("tag:yaml.org,"))
      Misuse(place, Quoted(tag) + " reads as a YAML tag; put the value in quotes");
    if (ExpectsKey() && (kind == Kind::kList || kind == Kind::kMap)) Misuse(place, kKeyIsNoWord);
    Value value{.kind = kind, .place = place, .count = 1, .bytes = kBytesPerValue};
    CountValues(value, place);
    return open_.emplace_back(OpenValue{std::move(value), anchor}).value;
  }

  void Close() {
    OpenValue closed = std::move(open_.back());
    open_.pop_back();
    if (closed.value.kind == Kind::kMap) ApplyMergeKeys(closed.value);
    const auto value = std::make_shared<const Value>(std::move(closed.value));
    if (closed.anchor != YAML::NullAnchor) {
      CountAliasBytes(*value, value->place);
      anchors_[closed.anchor] = value;
    }
    Add(value);
  }

  void Add(const Value::Pointer& child) {
    if (open_.empty() || ExpectsItem()) {
      values_ = 0;
      return open_.empty() ? options_.on_document(child) : options_.on_item(*child);
    }
    const bool is_key = ExpectsKey();
    if (options_.strict && is_key && child->kind != Kind::kScalar) Misuse(child->place, kKeyIsNoWord);
    Value& parent = open_.back().value;
    parent.depth = std::max(parent.depth, child->depth + 1);
    parent.bytes += is_key ? child->text.size() : child->bytes;
    if (!is_key) parent.count += child->count;
    (is_key ? parent.keys : parent.items).push_back(child);
  }

  void ApplyMergeKeys(Value& map) const {
    const auto is_merge = [](const auto& key) { return key->text == std::string_view("<<"); };
    if (!options_.strict && std::ranges::none_of(map.keys, is_merge)) return;
    const auto keys = std::exchange(map.keys, {});
    const auto items = std::exchange(map.items, {});
    std::map<std::string_view, Place> seen;
    std::vector<Value::Pointer> sources;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (const auto [first, added] = seen.emplace(keys[i]->text, keys[i]->place);
          !added && options_.strict) {
        Misuse(keys[i]->place, fmt::format("the key {} is also on line {}; keep one", Quoted(keys[i]->text),
                                           first->second.line));
      }
      // In quotes, "<<" can also be an ordinary key.
      if (keys[i]->text == "<<" && (keys[i]->plain || !items[i]->items.empty())) {
        sources.push_back(items[i]);
      } else {
        map.keys.push_back(keys[i]);
        map.items.push_back(items[i]);
      }
    }
    for (const auto& source : sources) Merge(*source, map, seen);
  }

  // Adds to `map` the entries of a map, or of a list of maps, whose keys it lacks.
  static void Merge(const Value& source, Value& map, std::map<std::string_view, Place>& seen) {
    if (source.kind != Kind::kList && source.kind != Kind::kMap)
      Misuse(source.place, "only a map can be merged; give << the alias of a map");
    for (size_t i = 0; i < source.items.size(); ++i) {
      if (source.kind == Kind::kList) {
        Merge(*source.items[i], map, seen);
      } else if (seen.emplace(source.keys[i]->text, source.place).second) {
        map.keys.push_back(source.keys[i]);
        map.items.push_back(source.items[i]);
      }
    }
  }

  // A scalar is no level, and the item or document itself is no value.
  void CountValues(const Value& value, Place place) {
    if (open_.size() + value.depth - 1 > options_.max_depth) {
      throw Fault(
          Fault::Kind::kLimit, place,
          fmt::format("nested deeper than the limit of {} levels; check the brackets", options_.max_depth));
    }
    if (!ExpectsKey()) values_ += value.count;
    if (values_ > 0 && values_ - 1 > options_.max_values) {
      throw Fault(
          Fault::Kind::kLimit, place,
          fmt::format("more than the limit of {} values, counting aliases; use fewer", options_.max_values));
    }
  }

  void CountAliasBytes(const Value& value, Place place) {
    alias_bytes_ += value.bytes;
    if (alias_bytes_ > options_.max_alias_bytes) {
      throw Fault(Fault::Kind::kLimit, place,
                  fmt::format("YAML aliases expand beyond the limit of {} MiB; use fewer",
                              options_.max_alias_bytes >> 20));
    }
  }

  const Options& options_;
  std::vector<OpenValue> open_;
  std::map<YAML::anchor_t, Value::Pointer> anchors_;
  size_t values_ = 0;  // Since the last item or document.
  size_t alias_bytes_ = 0;
  int document_start_ = -1;
  Place last_place_;
};

}  // namespace

void Read(std::string_view text, const Options& options) {
  if (options.strict) CheckCharacters(text);
  ViewBuffer buffer(text);
  std::istream stream(&buffer);
  TreeBuilder builder(options);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder) && !options.first_document_only) {
    }
  } catch (const YAML::Exception& error) {
    const bool at_end = error.mark.pos >= std::ssize(text) - 2;
    throw Fault(Fault::Kind::kSyntax, PlaceOf(error.mark), "not valid YAML: " + WithFix(error.msg, text),
                at_end ? std::optional(builder.last_place()) : std::nullopt);
  }
}

std::string Quoted(std::string_view text) { return '"' + Printable(text, kMaxQuoted) + '"'; }

}  // namespace podstall::yaml
