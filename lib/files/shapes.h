#pragma once

#include <string_view>

#include "model/json.h"

// What an object's fields tell of it, before it is decoded.
namespace podstall::files {

// The kind of an object that has lost its "kind", or "" if its fields do not tell.
[[nodiscard]] std::string_view ApparentKind(const model::Json& object);

// A field that is spelled as Python's client prints it, such as "creation_timestamp", or "" if there is none.
[[nodiscard]] std::string_view SnakeCaseField(const model::Json& object);

}  // namespace podstall::files
