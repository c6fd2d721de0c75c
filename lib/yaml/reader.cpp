#include "yaml/reader.h"

#include <absl/strings/str_replace.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <istream>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/view_buffer.h"

namespace podstall::yaml {
namespace {

using Kind = Value::Kind;

constexpr size_t kBytesPerValue = 64;

Place PlaceOf(const YAML::Mark& mark) { return {std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1}; }

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const Options& options) : options_(options) {}

  [[noreturn]] void Stop(Problem problem) const {
    problem.earlier = last_place_;
    problem.fatal = true;
    options_.on_problem(problem);
    throw Error("not valid YAML");
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a token that it cannot place, such as a stray comma, yaml-cpp reports empty documents forever.
    if (std::exchange(document_start_, mark.pos) == mark.pos) Stop({Fault::kStrayCharacter, PlaceOf(mark)});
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
    if (found == anchors_.end()) {
      options_.on_problem({Fault::kAliasInsideAnchor, PlaceOf(mark)});
      return OnNull(mark, YAML::NullAnchor);
    }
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
    if (!OneOf(tag, {"", "?", "!"}) && !tag.starts_with("tag:yaml.org,")) {
      options_.on_problem({Fault::kUnknownTag, place, tag});
    }
    if (ExpectsKey() && (kind == Kind::kList || kind == Kind::kMap)) {
      options_.on_problem({Fault::kKeyIsCollection, place});
    }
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
    if (is_key && child->kind != Kind::kScalar) options_.on_problem({Fault::kKeyIsNotText, child->place});
    Value& parent = open_.back().value;
    parent.depth = std::max(parent.depth, child->depth + 1);
    parent.bytes += is_key ? child->text.size() : child->bytes;
    if (!is_key || options_.count_keys) parent.count += child->count;
    (is_key ? parent.keys : parent.items).push_back(child);
  }

  void ApplyMergeKeys(Value& map) const {
    const auto keys = std::exchange(map.keys, {});
    const auto items = std::exchange(map.items, {});
    std::map<std::string_view, Place> seen;
    std::vector<Value::Pointer> sources;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (const auto [first, added] = seen.emplace(keys[i]->text, keys[i]->place); !added) {
        options_.on_problem({Fault::kRepeatedKey, keys[i]->place, keys[i]->text, first->second});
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
  void Merge(const Value& source, Value& map, std::map<std::string_view, Place>& seen) const {
    if (source.kind != Kind::kList && source.kind != Kind::kMap) {
      options_.on_problem({Fault::kMergeOfNonMap, source.place});
    }
    for (size_t i = 0; i < source.items.size(); ++i) {
      if (source.kind == Kind::kList) {
        Merge(*source.items[i], map, seen);
      } else if (seen.emplace(source.keys[i]->text, source.place).second) {
        map.keys.push_back(source.keys[i]);
        map.items.push_back(source.items[i]);
      }
    }
  }

  void CountValues(const Value& value, Place place) {
    if (open_.size() + value.depth > options_.max_depth) Stop({Fault::kTooDeep, place});
    if (!ExpectsKey() || options_.count_keys) values_ += value.count;
    if (values_ > options_.max_values) Stop({Fault::kTooManyValues, place});
  }

  void CountAliasBytes(const Value& value, Place place) {
    alias_bytes_ += value.bytes;
    if (alias_bytes_ > options_.max_alias_bytes) Stop({Fault::kAliasesTooLarge, place});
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
  ViewBuffer buffer(text);
  std::istream stream(&buffer);
  TreeBuilder builder(options);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder) && !options.first_document_only) {
    }
  } catch (const YAML::Exception& error) {
    builder.Stop({.fault = Fault::kSyntax,
                  .place = PlaceOf(error.mark),
                  .detail = error.msg,
                  .at_end = error.mark.pos >= std::ssize(text) - 2});
  }
}

nlohmann::json ToJson(const Value& value, nlohmann::json (*convert)(const std::string&)) {
  if (value.kind == Kind::kNull) return nullptr;
  if (value.kind == Kind::kScalar) return value.plain ? convert(value.text) : nlohmann::json(value.text);
  auto json = value.kind == Kind::kMap ? nlohmann::json::object() : nlohmann::json::array();
  for (size_t i = 0; i < value.items.size(); ++i) {
    (value.kind == Kind::kMap ? json[value.keys[i]->text] : json[i]) = ToJson(*value.items[i], convert);
  }
  return json;
}

std::optional<bool> ToBool(std::string_view text) {
  if (OneOf(text, {"true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON"})) return true;
  if (OneOf(text, {"false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF"})) return false;
  return std::nullopt;
}

std::string WithUnixLineEnds(std::string_view text) {
  return absl::StrReplaceAll({text.data(), text.size()}, {{"\r\n", "\n"}, {"\r", "\n"}});
}

}  // namespace podstall::yaml
