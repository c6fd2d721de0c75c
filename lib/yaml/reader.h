#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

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

enum class Fault : uint8_t {
  // Reading cannot go on after these.
  kSyntax,
  kStrayCharacter,
  kTooDeep,
  kTooManyValues,
  kAliasesTooLarge,
  // Reading can go on after these, in the way that each comment says.
  kUnknownTag,         // The tag is ignored.
  kRepeatedKey,        // Both entries stay.
  kKeyIsNotText,       // The key's text is empty.
  kKeyIsCollection,    // The same, but told as soon as a map or list begins, as in "{{ template }}".
  kAliasInsideAnchor,  // The alias is null.
  kMergeOfNonMap,      // Nothing is merged.
};

struct Problem {
  Fault fault;
  Place place;
  std::string detail;   // The parser's message, the tag or the repeated key.
  Place earlier;        // The first use of a repeated key, or the last value before a syntax error.
  bool fatal = false;   // Reading cannot go on.
  bool at_end = false;  // The parser met a syntax error only at the end of the text.
};

struct Options {
  size_t max_depth = 0;
  size_t max_values = SIZE_MAX;
  size_t max_alias_bytes = SIZE_MAX;  // Of the memory that copies of all anchors and aliases would take.
  bool count_keys = false;            // As values.
  bool first_document_only = false;

  // Throws to refuse the text, or returns to tolerate the fault.
  std::function<void(const Problem&)> on_problem;
  std::function<void(const Value::Pointer&)> on_document;
  // Set this to read Kubernetes objects one at a time. It gets each element of a document's `items`, or
  // of a document that is a list. The document does not keep them, and `max_values` applies to each.
  std::function<void(const Value&)> on_item;
};

// `text` is UTF-8, and shorter than 2 GiB.
void Read(std::string_view text, const Options& options);

// `convert` gives the value of a plain scalar. Of repeated keys, the last wins.
[[nodiscard]] nlohmann::json ToJson(const Value& value, nlohmann::json (*convert)(const std::string&));

// The words for true and false in YAML 1.1, which Kubernetes and Helm read. Empty for other text.
[[nodiscard]] std::optional<bool> ToBool(std::string_view text);

// Turns CRLF and CR into LF. YAML takes a lone CR as a line end, but yaml-cpp does not.
[[nodiscard]] std::string WithUnixLineEnds(std::string_view text);

}  // namespace podstall::yaml
