#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

// Reads YAML into trees that remember where each value was written. yaml-cpp's own tree ignores merge
// keys, lets aliases form cycles, and holds a whole file at once.
namespace podstall::yaml {

struct Place {
  int line = 1, column = 1;
};

// An alias shares its anchor's value. A map has its own entries first, repeated keys included, and
// then the entries that "<<" adds.
struct Value {
  enum class Kind : uint8_t { kNull, kScalar, kList, kMap };
  using Pointer = std::shared_ptr<const Value>;

  Kind kind = Kind::kNull;
  bool plain = false;  // A scalar that may be a number or a boolean: it has no quotes, or a tag says so.
  Place place;
  std::string text;                        // Of a scalar.
  std::vector<Pointer> keys;               // Of a map.
  std::vector<Pointer> items;              // A list's items, or the value of each key.
  size_t count = 0, depth = 1, bytes = 0;  // The size of this tree, with every alias written out.
};

// Why a text is refused, as "what is wrong; the fix".
struct Fault : Error {
  enum class Kind : uint8_t { kSyntax, kMisuse, kLimit };

  Fault(Kind of_kind, Place at, const std::string& text, std::optional<Place> last = {})
      : Error(text), kind(of_kind), place(at), last_value(last) {}

  Kind kind;
  Place place;
  std::optional<Place> last_value;  // Set if the parser noticed only at the end of the text.
};

struct Options {
  size_t max_depth = 0;
  size_t max_values = SIZE_MAX;
  size_t max_alias_bytes = SIZE_MAX;  // Of the memory that copies of all anchors and aliases would take.
  // Also refuses what is likely a slip in a file that a person wrote, such as a repeated key or a tag.
  bool strict = false;
  bool first_document_only = false;

  std::function<void(const Value::Pointer&)> on_document;
  // Set this to read Kubernetes objects one at a time. It gets each element of a document's `items`, or
  // of a document that is a list. The document does not keep them, and `max_values` applies to each.
  std::function<void(const Value&)> on_item;
};

// `text` is UTF-8, and shorter than 2 GiB. Throws Fault.
void Read(std::string_view text, const Options& options);

// With the types that Kubernetes gives to scalars. Of repeated keys, the last wins.
[[nodiscard]] nlohmann::json ToJson(const Value& value);

// The words for true and false in YAML 1.1, which Kubernetes and Helm read. Empty for other text.
[[nodiscard]] std::optional<bool> ToBool(std::string_view text);

// The user's text, in quotes and fit for one line of an error.
[[nodiscard]] std::string Quoted(std::string_view text);

}  // namespace podstall::yaml
