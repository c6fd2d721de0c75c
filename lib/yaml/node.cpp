#include "yaml/node.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/file.h"
#include "base/near_miss.h"
#include "base/text.h"

namespace podstall::yaml {
namespace {

using Kind = Value::Kind;

// More choices than these do not fit the one line of an error.
constexpr size_t kMaxListed = 12;
// The most bytes of a bad value that an error repeats.
constexpr size_t kMaxRepeated = 64;

std::string Suggestion(std::string_view word, const std::vector<std::string_view>& choices) {
  const auto distance = [&](std::string_view choice) { return EditDistance(word, choice); };
  const std::string_view nearest = std::ranges::min(choices, {}, distance);
  if (distance(nearest) <= std::max<size_t>(2, nearest.size() / 3)) {
    return fmt::format("did you mean {}?", Quoted(nearest));
  }
  if (choices.size() > kMaxListed)
    return fmt::format("the nearest is {}, and the docs list all", Quoted(nearest));
  return "use one of " + Join(std::vector<std::string>(choices.begin(), choices.end()), ", ");
}

}  // namespace

Node::Node(Value::Pointer value, Source source, Place place, std::string path)
    : value_(std::move(value)), source_(std::move(source)), place_(place), path_(std::move(path)) {}

std::vector<Node> Node::Documents(std::string bytes, const Source& source, Options options) {
  // YAML takes a lone CR as a line end, but yaml-cpp does not. It also overlooks an unclosed quote if the
  // text ends in a line break, so end it with a comment.
  auto text = absl::StrReplaceAll(ToUtf8(std::move(bytes)), {{"\r\n", "\n"}, {"\r", "\n"}});
  if (options.strict) text += "\n#";
  const auto nothing = std::make_shared<const Value>();
  const Node file(nothing, source, {});
  std::vector<Node> documents;
  options.on_document = [&](const Value::Pointer& root) { documents.push_back(file.Child(root, "", {})); };
  try {
    Read(text, options);
  } catch (const Fault& fault) {
    file.Child(nothing, "", fault.last_value.value_or(fault.place)).Fail(fault.what());
  }
  if (documents.empty()) documents.push_back(file);
  return documents;
}

Node Node::Given(std::string source, std::string text) {
  return {std::make_shared<const Value>(Value{.kind = Kind::kScalar, .text = std::move(text)}),
          {std::move(source), /*is_file=*/false, /*has_secrets=*/true},
          {}};
}

Node Node::GivenList(std::string source, std::span<const std::string> texts) {
  Value list{.kind = Kind::kList};
  for (const auto& text : texts) list.items.push_back(Given("", text).value_);
  return Given(std::move(source), "").Child(std::make_shared<const Value>(std::move(list)), "", {});
}

// The parser gives a null the place of the next token.
Node Node::Child(const Value::Pointer& value, std::string path, Place if_null) const {
  return {value, source_, value->kind == Kind::kNull ? if_null : value->place, std::move(path)};
}

std::string Node::PathTo(const std::string& key) const { return path_.empty() ? key : path_ + "." + key; }

void Node::RequireMap() const {
  if (present() && value_->kind != Kind::kMap)
    Expected("a map", R"(write "key: value" lines, with a space after the colon)");
}

Node Node::operator[](const std::string& key) const {
  if (const auto replaced = replaced_.find(key); replaced != replaced_.end()) return *replaced->second;
  RequireMap();
  const auto found = std::ranges::find(value_->keys, key, &Value::text);
  if (found == value_->keys.end()) return Child(std::make_shared<const Value>(), PathTo(key), place_);
  return Child(value_->items[found - value_->keys.begin()], PathTo(key), (*found)->place);
}

void Node::Replace(const std::string& key, Node value) {
  replaced_[key] = std::make_shared<const Node>(std::move(value));
}

void Node::Fields(const std::vector<Field>& fields) const {
  std::vector<std::string_view> keys;
  keys.reserve(fields.size());
  for (const Field& field : fields) keys.push_back(field.key);
  for (const auto& [key, value] : Entries()) {
    if (path_.empty() && key.Text().starts_with("x-")) continue;
    std::ranges::find(fields, key.Choice("key", keys), &Field::key)->read(value);
  }
  for (const Field& field : fields) {
    const auto is_field = [&](const Value::Pointer& key) { return key->text == field.key; };
    if (field.required && std::ranges::none_of(value_->keys, is_field)) {
      Fail(fmt::format("the key {} is missing; add it", Quoted(field.key)));
    }
  }
}

std::vector<std::pair<Node, Node>> Node::Entries() const {
  RequireMap();
  std::vector<std::pair<Node, Node>> entries;
  for (size_t i = 0; i < value_->keys.size(); ++i) {
    const auto& key = value_->keys[i];
    entries.emplace_back(Child(key, path_, key->place),
                         Child(value_->items[i], PathTo(key->text), key->place));
  }
  return entries;
}

std::vector<Node> Node::Items() const {
  if (value_->kind != Kind::kList && value_->kind != Kind::kNull) {
    Expected("a list", R"(write [a, b], or begin each item with "- ")");
  }
  std::vector<Node> items;
  for (const auto& item : value_->items) {
    items.push_back(Child(item, fmt::format("{}[{}]", path_, items.size()), item->place));
  }
  return items;
}

std::string Node::Text() const {
  if (value_->kind == Kind::kList || value_->kind == Kind::kMap)
    Expected("text", "write one value, in quotes");
  return value_->text;
}

std::string Node::Path() const {
  std::string path = Text();
  if (path.empty() || !source_.is_file) return path;
  std::error_code ignored;
  return std::filesystem::absolute(source_.name, ignored).parent_path() / path;
}

bool Node::Flag() const {
  const auto value = ToBool(value_->text);
  return value ? *value : present() && Bool();
}

bool Node::Bool() const {
  // The single letters y and n are more likely a slip than a choice.
  if (const auto value = ToBool(value_->text); value && value_->text.size() > 1) return *value;
  Expected("a switch", "write true or false");
}

int Node::Integer(int min, int max) const {
  // Read as a real number, because Helm writes a million as 1e+06.
  const auto number = ParseNumber<double>(value_->text);
  if (!number || *number < min || *number > max || std::trunc(*number) != *number) {
    Expected("a whole number in range", fmt::format("write one from {} to {}", min, max));
  }
  return static_cast<int>(*number);
}

double Node::Number(double min, double max) const {
  const auto number = ParseNumber<double>(value_->text);
  if (!number || *number < min || *number > max) {
    Expected("a number in range", fmt::format("write one from {} to {}", min, max));
  }
  return *number;
}

Duration Node::Time() const {
  if (const auto duration = ParseDuration(value_->text)) return *duration;
  if (ParseDuration(value_->text + "m") && ParseNumber<double>(value_->text)) {
    Fail(fmt::format("{0} has no unit; write {0}s or {0}m", Printable(value_->text, kMaxRepeated)));
  }
  Expected("a duration", "write one such as 90s, 10m or 1h30m");
}

std::string Node::Choice(std::string_view noun, const std::vector<std::string_view>& choices) const {
  std::string text = Text();
  if (std::ranges::find(choices, text) == choices.end()) {
    Fail(fmt::format("unknown {} {}; {}", noun, Quoted(text), Suggestion(text, choices)));
  }
  return text;
}

std::string Node::Where() const {
  if (!source_.is_file) return source_.name;
  const auto line = fmt::format("{}:{}", Printable(source_.name), place_.line);
  return source_.has_secrets ? line : fmt::format("{}:{}", line, place_.column);
}

void Node::Fail(std::string_view problem) const {
  const bool with_path = !path_.empty() && !source_.has_secrets;
  throw Error(Printable(fmt::format("{}: {}{}", Where(), with_path ? path_ + ": " : "", problem)));
}

void Node::Expected(std::string_view what, std::string_view fix) const {
  std::string found = !present() ? "no value" : value_->kind == Kind::kList ? "a list" : "a map";
  if (value_->kind == Kind::kScalar) found = source_.has_secrets ? "text" : Quoted(value_->text);
  const auto subject = source_.has_secrets && !path_.empty() ? path_ + ": " : "";
  Fail(fmt::format("{}expected {}, found {}; {}", subject, what, found, fix));
}

}  // namespace podstall::yaml
