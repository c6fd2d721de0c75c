#pragma once

#include <concepts>
#include <string>
#include <utility>
#include <vector>

namespace podstall {

// Who gets to read untrusted text.
enum class Audience {
  kStore,  // Code that decodes, masks or keeps the text, and shows it to no one.
  kRules,  // Code that classifies the text, and passes on nothing of it that the objects do not confirm.
  kUser,   // Someone who could read the same with kubectl, or who has asked for it with --show-logs.
};

// What a container, a probe or a spec supplied, and may hold a secret. It converts to no string and cannot be
// formatted, so that it reaches no sentence, Event, metric or log by accident.
template <class Text>
class UntrustedAs {
 public:
  UntrustedAs() = default;
  // NOLINTNEXTLINE(*-explicit-*): it is safe to distrust any text.
  UntrustedAs(std::convertible_to<Text> auto text) : text_(std::move(text)) {}
  UntrustedAs(std::initializer_list<typename Text::value_type> parts) : text_(parts) {}

  // Each reader says who it is, where a review can see it. There is no audience for what is published.
  [[nodiscard]] const Text& For(Audience /*audience*/) const { return text_; }
  [[nodiscard]] Text& For(Audience /*audience*/) { return text_; }

  [[nodiscard]] bool empty() const { return text_.empty(); }
  bool operator==(const UntrustedAs&) const = default;

 private:
  Text text_;
};

using Untrusted = UntrustedAs<std::string>;
using UntrustedList =
    UntrustedAs<std::vector<std::string>>;  // The lines of a log, or the words of a command.

[[nodiscard]] inline std::vector<std::string> LinesFor(Audience audience,
                                                       const std::vector<Untrusted>& lines) {
  std::vector<std::string> plain;
  plain.reserve(lines.size());
  for (const auto& line : lines) plain.push_back(line.For(audience));
  return plain;
}

}  // namespace podstall
