#include "model/selector.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace podstall::model {
namespace {

// The API's limits for a label's name or value, and for the prefix of its key.
constexpr size_t kMaxName = 63;
constexpr size_t kMaxPrefix = 253;
constexpr size_t kMaxShown = 80;

constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kWordEnd = " \t\r\n=!<>(),";

bool IsName(std::string_view text) {
  static const LazyRE2 kName{R"([[:alnum:]](?:[\w.-]*[[:alnum:]])?)"};
  return text.size() <= kMaxName && RE2::FullMatch(text, *kName);
}

bool IsPrefix(std::string_view text) {
  static const LazyRE2 kSubdomain{R"([a-z0-9]+(?:(?:-+|\.)[a-z0-9]+)*)"};
  return text.size() <= kMaxPrefix && RE2::FullMatch(text, *kSubdomain);
}

bool IsKey(std::string_view text) {
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return IsName(text);
  return IsPrefix(text.substr(0, slash)) && IsName(text.substr(slash + 1));
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  std::vector<SelectorExpression> All() {
    std::vector<SelectorExpression> expressions;
    if (AtEnd()) return expressions;
    do {
      expressions.push_back(Expression());
    } while (Take(","));
    if (!AtEnd()) Expected("a comma");
    return expressions;
  }

 private:
  SelectorExpression Expression() {
    if (Take("!")) return {.key = Key(), .op = "DoesNotExist"};
    const std::string key = Key();
    if (AtEnd() || rest_.starts_with(',')) return {.key = key, .op = "Exists"};
    if (Take("==") || Take("=")) return {key, "In", {Value()}};
    if (Take("!=")) return {key, "NotIn", {Value()}};
    if (Take(">")) return {key, "Gt", {Number()}};
    if (Take("<")) return {key, "Lt", {Number()}};
    const std::string_view word = rest_.substr(0, rest_.find_first_of(kWordEnd));
    if (!OneOf(word, {"in", "notin"})) Expected("=, !=, in or notin");
    Take(word);
    return {key, word == "in" ? "In" : "NotIn", Values()};
  }

  std::vector<std::string> Values() {
    if (!Take("(")) Expected("an opening parenthesis");
    std::vector<std::string> values;
    do {
      values.push_back(Value());
    } while (Take(","));
    if (!Take(")")) Expected("a comma or a closing parenthesis");
    return values;
  }

  std::string Key() {
    std::string key = Word();
    if (key.empty()) Expected("a label's key");
    if (!IsKey(key)) Fail(fmt::format(R"("{}" cannot be a label's key)", Printable(key, kMaxShown)));
    return key;
  }

  std::string Value() {
    std::string value = Word();
    if (!value.empty() && !IsName(value)) {
      Fail(fmt::format(R"("{}" cannot be a label's value)", Printable(value, kMaxShown)));
    }
    return value;
  }

  std::string Number() {
    std::string value = Value();
    if (!ParseNumber<int64_t>(value)) Fail("< and > take a whole number");
    return value;
  }

  std::string Word() {
    SkipSpace();
    std::string word(rest_.substr(0, rest_.find_first_of(kWordEnd)));
    rest_.remove_prefix(word.size());
    return word;
  }

  bool Take(std::string_view token) {
    SkipSpace();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  bool AtEnd() {
    SkipSpace();
    return rest_.empty();
  }

  void SkipSpace() { rest_.remove_prefix(std::min(rest_.find_first_not_of(kSpace), rest_.size())); }

  [[noreturn]] void Expected(std::string_view what) const {
    if (rest_.empty()) Fail(fmt::format("expected {} at the end", what));
    Fail(fmt::format(R"(expected {} before "{}")", what, Printable(rest_, kMaxShown)));
  }

  [[noreturn]] void Fail(std::string_view why) const {
    throw Error(fmt::format(R"x(bad label selector "{}": {}; write it like "app=web,tier notin (test,dev)")x",
                            Printable(text_, kMaxShown), why));
  }

  std::string_view text_;
  std::string_view rest_;
};

bool Holds(const SelectorExpression& expression, const StringMap& labels) {
  const bool present = Has(labels, expression.key);
  if (expression.op == "Exists") return present;
  if (expression.op == "DoesNotExist") return !present;
  const std::string_view value = Get(labels, expression.key);
  const bool listed = present && std::ranges::find(expression.values, value) != expression.values.end();
  if (expression.op == "In") return listed;
  if (expression.op == "NotIn") return !listed;
  if (expression.values.empty()) return false;
  const auto number = ParseNumber<int64_t>(value);
  const auto bound = ParseNumber<int64_t>(expression.values.front());
  return number && (expression.op == "Gt" ? number > bound : number < bound);
}

}  // namespace

Selector::Selector(std::string_view text) : expressions_(Parser(text).All()) {}

Selector::Selector(const Workload& workload)
    : Selector(LabelSelector{workload.match_labels, workload.match_expressions}) {}

Selector::Selector(const LabelSelector& selector) : expressions_(selector.expressions) {
  for (const auto& [key, value] : selector.labels) expressions_.push_back({key, "In", {value}});
}

bool Selector::Matches(const StringMap& labels) const {
  return std::ranges::all_of(expressions_, [&](const auto& expression) { return Holds(expression, labels); });
}

}  // namespace podstall::model
