#pragma once

#include <simdjson.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <string_view>

// Looks into JSON of any shape: what is not there is null, or "".
namespace podstall::snapshot {

[[nodiscard]] inline const nlohmann::json& Member(const nlohmann::json& object, const char* name) {
  static const nlohmann::json kAbsent;
  const auto member = object.find(name);
  return member == object.end() ? kAbsent : *member;
}

[[nodiscard]] inline std::string_view Text(const nlohmann::json& value) {
  return value.is_string() ? std::string_view{value.get_ref<const std::string&>()} : std::string_view{};
}

[[nodiscard]] inline std::string_view Text(const nlohmann::json& object, const char* name) {
  return Text(Member(object, name));
}

// Calls `visit` with the key and the value of each member or element. An element's key is no field's name.
void ForEachChild(const nlohmann::json& value, auto visit) {
  for (const auto& child : value.items()) visit(child.key(), child.value());
}

// A value that simdjson has parsed, to be asked the same questions.
class PlainJson {
 public:
  PlainJson() = default;
  explicit PlainJson(simdjson::dom::element value) : value_(value) {}

  [[nodiscard]] const simdjson::dom::element& element() const { return value_.value(); }
  [[nodiscard]] bool is_null() const { return !value_ || value_->is_null(); }
  [[nodiscard]] bool is_string() const { return value_ && value_->is_string(); }
  [[nodiscard]] bool is_object() const { return value_ && value_->is_object(); }
  [[nodiscard]] bool is_structured() const { return is_object() || (value_ && value_->is_array()); }
  [[nodiscard]] bool contains(const char* name) const { return Find(name).value_.has_value(); }

  [[nodiscard]] PlainJson Find(const char* name) const {
    simdjson::dom::element member;
    return value_ && value_->at_key(name).get(member) == simdjson::SUCCESS ? PlainJson(member) : PlainJson();
  }

 private:
  std::optional<simdjson::dom::element> value_;
};

[[nodiscard]] inline PlainJson Member(const PlainJson& object, const char* name) { return object.Find(name); }

[[nodiscard]] inline std::string_view Text(const PlainJson& value) {
  return value.is_string() ? value.element().get_string().value_unsafe() : std::string_view{};
}

[[nodiscard]] inline std::string_view Text(const PlainJson& object, const char* name) {
  return Text(Member(object, name));
}

void ForEachChild(const PlainJson& value, auto visit) {
  if (!value.is_structured()) return;
  if (simdjson::dom::object object; value.element().get(object) == simdjson::SUCCESS) {
    for (const auto member : object) visit(member.key, PlainJson(member.value));
  } else if (simdjson::dom::array array; value.element().get(array) == simdjson::SUCCESS) {
    for (const auto element : array) visit(std::string_view{}, PlainJson(element));
  }
}

}  // namespace podstall::snapshot
