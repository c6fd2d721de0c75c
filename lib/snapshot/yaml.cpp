#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "base/text.h"
#include "snapshot/failures.h"
#include "snapshot/readers.h"
#include "yaml/reader.h"

namespace podstall::snapshot {
namespace {

using nlohmann::json;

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

}  // namespace

void ReadYaml(std::string_view text, size_t first_line, Collector& collector) {
  // yaml-cpp counts its position in an int.
  if (!std::in_range<int>(text.size()))
    throw Error(WithSaveCommand("larger than the limit of 2 GiB for YAML"));
  const auto line = [&](const auto& thing) { return first_line + static_cast<size_t>(thing.place.line - 1); };
  model::JsonParser parser;
  const auto as_json = [&](const yaml::Value& value) { return parser.Convert(ToJson(value, TypedScalar)); };
  try {
    yaml::Read(text,
               {.max_depth = kMaxDepth,
                .max_values = kMaxValues,
                .max_alias_bytes = text.size() + kCopyAllowance,
                .on_document = [&](const auto& root) { collector.Document(as_json(*root), line(*root)); },
                .on_item = [&](const auto& item) { collector.Item(as_json(item), line(item)); }});
  } catch (const yaml::Fault& fault) {
    if (fault.kind == yaml::Fault::Kind::kLimit) throw;
    const size_t at = line(fault), last_line = first_line + CountLines(text);
    if (fault.kind == yaml::Fault::Kind::kSyntax && at >= last_line && last_line > first_line)
      throw SyntaxError(CutOff(fmt::format("the YAML ends unfinished at line {}", at)), at);
    throw SyntaxError(Error(fmt::format("line {}: {}", at, fault.what())), at);
  }
}

}  // namespace podstall::snapshot
