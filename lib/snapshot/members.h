#pragma once

#include <nlohmann/json.hpp>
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

}  // namespace podstall::snapshot
