#include "config/node.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/near_miss.h"
#include "base/text.h"

namespace podstall::config {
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

std::string Describe(const Value& value) {
  if (value.kind == Kind::kScalar) return Quoted(value.text);
  if (value.kind == Kind::kNull) return "no value";
  return value.kind == Kind::kList ? "a list" : "a map";
}

}  // namespace

Node::Node(Value::Pointer root, std::string file_name)
    : value_(std::move(root)), file_name_(std::move(file_name)), place_(value_->place) {}

Node Node::Child(Value::Pointer value, std::string path) const {
  Node child(std::move(value), file_name_);
  child.path_ = std::move(path);
  return child;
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
  if (value_->kind != Kind::kMap && value_->kind != Kind::kNull) {
    Expected("a map", R"(write "key: value" lines, with a space after the colon)");
  }
  std::vector<std::pair<Node, Node>> entries;
  for (size_t i = 0; i < value_->keys.size(); ++i) {
    const auto& key = value_->keys[i];
    Node value = Child(value_->items[i], (path_.empty() ? "" : path_ + ".") + key->text);
    // The parser gives an absent value the place of the next token, so use the key's place.
    if (value.value_->kind == Kind::kNull) value.place_ = key->place;
    entries.emplace_back(Child(key, path_), std::move(value));
  }
  return entries;
}

std::vector<Node> Node::Items() const {
  if (value_->kind != Kind::kList && value_->kind != Kind::kNull) {
    Expected("a list", R"(write [a, b], or begin each item with "- ")");
  }
  std::vector<Node> items;
  for (const auto& item : value_->items) {
    items.push_back(Child(item, fmt::format("{}[{}]", path_, items.size())));
  }
  return items;
}

std::string Node::Text() const {
  if (value_->kind == Kind::kList || value_->kind == Kind::kMap)
    Expected("text", "write one value, in quotes");
  return value_->text;
}

bool Node::Bool() const {
  // The single letters y and n are more likely a slip than a choice.
  if (const auto value = yaml::ToBool(value_->text); value && value_->text.size() > 1) return *value;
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

void Node::Fail(std::string_view problem) const {
  FailAt(file_name_, place_, fmt::format("{}{}{}", path_, path_.empty() ? "" : ": ", problem));
}

void Node::Expected(std::string_view what, std::string_view fix) const {
  Fail(fmt::format("expected {}, found {}; {}", what, Describe(*value_), fix));
}

Node::Reader Into(bool& target) {
  return [&target](const Node& node) { target = node.Bool(); };
}

Node::Reader Into(Duration& target) {
  return [&target](const Node& node) { target = node.Time(); };
}

Node::Reader Into(std::string& target) {
  return [&target](const Node& node) { target = node.Text(); };
}

}  // namespace podstall::config
