#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

// What an object's fields tell of it, before it is decoded.
namespace podstall::snapshot {

class PlainJson;

// The kind of an object that has lost its "kind", or "" if its fields do not tell.
[[nodiscard]] std::string_view ApparentKind(const nlohmann::json& object);

// A field that is spelled as Python's client prints it, such as "creation_timestamp", or "" if there is none.
[[nodiscard]] std::string_view SnakeCaseField(const nlohmann::json& object);
[[nodiscard]] std::string_view SnakeCaseField(const PlainJson& object);

}  // namespace podstall::snapshot
