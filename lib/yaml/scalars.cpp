#include <absl/strings/numbers.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "yaml/reader.h"

namespace podstall::yaml {
namespace {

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
nlohmann::json TypedScalar(const std::string& text) {
  if (const auto flag = ToBool(text)) return *flag;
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

nlohmann::json ToJson(const Value& value) {
  if (value.kind == Value::Kind::kNull) return nullptr;
  if (value.kind == Value::Kind::kScalar)
    return value.plain ? TypedScalar(value.text) : nlohmann::json(value.text);
  auto json = value.kind == Value::Kind::kMap ? nlohmann::json::object() : nlohmann::json::array();
  for (size_t i = 0; i < value.items.size(); ++i) {
    (value.kind == Value::Kind::kMap ? json[value.keys[i]->text] : json[i]) = ToJson(*value.items[i]);
  }
  return json;
}

std::optional<bool> ToBool(std::string_view text) {
  if (OneOf(text, {"true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON"})) return true;
  if (OneOf(text, {"false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF"})) return false;
  return std::nullopt;
}

}  // namespace podstall::yaml
