#pragma once

#include <fmt/core.h>

#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "base/error.h"

namespace podstall::snapshot {

// The deepest real objects, the schemas of custom resources, reach about 60 levels.
inline constexpr size_t kMaxDepth = 200;
// The API server stores no object above 1.5 MB, and a value takes at least two bytes of that.
inline constexpr size_t kMaxValues = 1'000'000;

// Receives what a file holds, an object at a time, each with the line where it begins.
class Sink {
 public:
  virtual ~Sink() = default;
  // An element of the document's `items`, or of a document that is an array.
  virtual void Item(const nlohmann::json& item, size_t line) = 0;
  // The document, after its items and without them.
  virtual void Document(const nlohmann::json& document, size_t line) = 0;
};

[[nodiscard]] inline Error TooDeep() {
  return Error{fmt::format("nested deeper than the limit of {} levels", kMaxDepth)};
}

[[nodiscard]] inline Error TooManyValues() {
  return Error{fmt::format("one object holds more than the limit of {} values", kMaxValues)};
}

// Both read any number of documents. Each item of a list goes to the sink as soon as it is complete, so
// memory depends on the largest object and not on the file.
// Lines count from `first_line`. They throw SyntaxError, or Error beyond a limit.
void ParseJson(std::string_view text, size_t first_line, Sink& sink);
void ParseYaml(std::string_view text, size_t first_line, Sink& sink);

}  // namespace podstall::snapshot
