#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "base/text.h"
#include "snapshot/assembler.h"
#include "snapshot/failures.h"
#include "yaml/reader.h"

namespace podstall::snapshot {
namespace {

using nlohmann::json;
using yaml::Fault;

// What anchors and aliases may copy, in bytes of memory, beyond the size of the text itself. Real
// manifests repeat a few blocks; a file built to exhaust memory nests aliases in aliases.
constexpr size_t kCopyAllowance = size_t{64} << 20;

std::optional<int64_t> ParseInteger(std::string_view digits) {
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  int base = digits.starts_with('0') ? 8 : 10;
  if (const auto prefix = digits.substr(0, 2); OneOf(prefix, {"0x", "0o", "0b"})) {
    base = prefix == "0x" ? 16 : prefix == "0o" ? 8 : 2;
    digits.remove_prefix(2);
  }
  const auto number = ParseNumber<int64_t>(digits, base);
  if (!number || *number < 0) return std::nullopt;
  return negative ? -*number : *number;
}

// A scalar without quotes, as Kubernetes reads it: by YAML 1.1, with timestamps left as text.
json TypedScalar(const std::string& text) {
  if (const auto flag = yaml::ToBool(text)) return *flag;
  if (text.find_first_of("+-.0123456789") != 0) return text;

  auto digits = text;
  std::erase(digits, '_');
  if (const auto integer = ParseInteger(digits)) return *integer;
  double number = 0;
  if (digits.find_first_not_of("+-.0123456789eE") != std::string::npos ||
      !absl::SimpleAtod(digits, &number) || !std::isfinite(number)) {
    return text;
  }
  // On its way to JSON, 1e3 becomes 1000.
  constexpr double kExactIntegers = 1LL << 53;
  if (std::trunc(number) == number && std::abs(number) < kExactIntegers) return static_cast<int64_t>(number);
  return number;
}

[[noreturn]] void RefuseSyntax(std::string_view why, yaml::Place place, std::string_view text,
                               size_t first_line) {
  const auto line = static_cast<size_t>(place.line - 1);
  const auto last_line = static_cast<size_t>(std::ranges::count(text, '\n'));
  if (line >= last_line && last_line > 0) {
    throw SyntaxError(CutOff(fmt::format("the YAML ends unfinished at line {} ({})", first_line + line, why)),
                      first_line + line);
  }
  throw SyntaxError(Error(fmt::format("line {}: not valid YAML: {}", first_line + line, why)),
                    first_line + line);
}

void RefuseOrTolerate(const yaml::Problem& problem, std::string_view text, size_t first_line) {
  const auto invalid = [&](std::string_view why) { RefuseSyntax(why, problem.place, text, first_line); };
  switch (problem.fault) {
    case Fault::kSyntax:
      return invalid(Printable(problem.detail, 120));
    case Fault::kStrayCharacter:
      return invalid("unexpected character");
    case Fault::kKeyIsCollection:
      return invalid("a key should be text; if this is a template, render it first");
    case Fault::kAliasInsideAnchor:
      return invalid("an alias refers to itself");
    case Fault::kTooDeep:
      throw TooDeep();
    case Fault::kTooManyValues:
      throw TooManyValues();
    case Fault::kAliasesTooLarge:
      throw Error(fmt::format("YAML aliases expand beyond the limit of {} MiB", kCopyAllowance >> 20));
    case Fault::kMergeOfNonMap:
      throw Error("\"<<\" should be followed by a mapping or an alias of one");
    default:
      return;
  }
}

}  // namespace

void ParseYaml(std::string_view text, size_t first_line, Sink& sink) {
  // yaml-cpp counts its position in an int.
  if (!std::in_range<int>(text.size()))
    throw Error(WithSaveCommand("larger than the limit of 2 GiB for YAML"));
  const auto line = [&](const yaml::Value& value) {
    return first_line + static_cast<size_t>(value.place.line - 1);
  };
  yaml::Read(
      text, {.max_depth = kMaxDepth + 1,    // The reader counts a scalar as a level.
             .max_values = kMaxValues + 1,  // And the object itself as a value.
             .max_alias_bytes = text.size() + kCopyAllowance,
             .on_problem = [&](const auto& problem) { RefuseOrTolerate(problem, text, first_line); },
             .on_document = [&](const auto& root) { sink.Document(ToJson(*root, TypedScalar), line(*root)); },
             .on_item = [&](const auto& item) { sink.Item(ToJson(item, TypedScalar), line(item)); }});
}

}  // namespace podstall::snapshot
