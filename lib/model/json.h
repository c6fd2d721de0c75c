#pragma once

#include <simdjson.h>

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/kinds.h"

namespace podstall::model {

// A value inside parsed JSON of any shape. What is not there is null, or "", or has no elements.
class Json {
 public:
  Json() = default;
  explicit Json(simdjson::dom::element value) : value_(value) {}

  [[nodiscard]] bool is_null() const { return !value_ || value_->is_null(); }
  [[nodiscard]] bool is_string() const { return value_ && value_->is_string(); }
  [[nodiscard]] bool is_object() const { return value_ && value_->is_object(); }
  [[nodiscard]] bool is_array() const { return value_ && value_->is_array(); }
  [[nodiscard]] bool is_structured() const { return is_object() || is_array(); }
  [[nodiscard]] bool contains(std::string_view name) const { return Find(name).has_value(); }
  // The number of its members or elements.
  [[nodiscard]] size_t size() const;
  // As JSON without spaces.
  [[nodiscard]] std::string Dump() const;

  // Empty if it has another type.
  template <class Value>
  [[nodiscard]] std::optional<Value> As() const {
    Value value{};
    return value_ && value_->get(value) == simdjson::SUCCESS ? std::optional(value) : std::nullopt;
  }

  // Of members with one name, the last counts, as it does for Kubernetes.
  [[nodiscard]] std::optional<Json> Find(std::string_view name) const;

  // Calls `visit` with the key and the value of each member or element. An element's key is "".
  void ForEachChild(auto visit) const {
    if (const auto object = As<simdjson::dom::object>()) {
      for (const auto member : *object) visit(member.key, Json(member.value));
    } else if (const auto array = As<simdjson::dom::array>()) {
      for (const auto element : *array) visit(std::string_view{}, Json(element));
    }
  }

 private:
  std::optional<simdjson::dom::element> value_;
};

[[nodiscard]] inline Json Member(const Json& object, std::string_view name) {
  return object.Find(name).value_or(Json());
}

[[nodiscard]] inline std::string_view Text(const Json& value) {
  return value.As<std::string_view>().value_or(std::string_view{});
}

[[nodiscard]] inline std::string_view Text(const Json& object, std::string_view name) {
  return Text(Member(object, name));
}

[[nodiscard]] std::vector<Json> Elements(const Json& object, std::string_view name);

// Each result is valid until the parser's next.
class JsonParser {
 public:
  // Empty if `text` is not JSON.
  [[nodiscard]] std::optional<Json> Parse(const std::string& text);
  // Throws Error if `value` is nested too deeply.
  [[nodiscard]] Json Convert(const nlohmann::json& value);

 private:
  simdjson::dom::parser parser_;
};

// The one way from JSON to a record; see decode.h.
[[nodiscard]] Object FromJson(Kind kind, const Json& object);

}  // namespace podstall::model
