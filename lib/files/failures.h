#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "base/error.h"
#include "model/kinds.h"

namespace podstall::files {

// The deepest real objects, the schemas of custom resources, reach about 60 levels.
inline constexpr size_t kMaxDepth = 200;
// The API server stores no object above 1.5 MB, and a value takes at least two bytes of that.
inline constexpr size_t kMaxValues = 1'000'000;
// Of one object or line.
inline constexpr size_t kMaxPartBytes = size_t{64} << 20;
// Of a file that is held whole, as YAML and UTF-16 are. yaml-cpp counts its position in an int.
inline constexpr size_t kMaxHeldBytes = (size_t{2} << 30) - 1;

// The command that saves all that a diagnosis draws on.
[[nodiscard]] inline std::string SaveCommand() {
  std::string kinds = "pods";
  for (const auto& info : model::kKinds) {
    if (!info.evidence.empty() || info.kind == model::Kind::kControllerRevision ||
        info.kind == model::Kind::kCronJob)
      kinds.append(",").append(info.plural);
  }
  return "kubectl get " + kinds + " -A -o json --show-managed-fields";
}

// The text is something other than Kubernetes objects. In a folder, such a file is passed over.
class NotObjects : public Error {
 public:
  using Error::Error;
};

// The text is valid, but about something else, as a chart's values.yaml is.
class Unrelated : public NotObjects {
 public:
  using NotObjects::NotObjects;
};

// The rest of the file's bytes cannot be had.
class Unreadable : public Error {
 public:
  using Error::Error;
};

// Reading can go on with the next document after this line.
class SyntaxError : public Error {
 public:
  SyntaxError(const Error& error, size_t line) : Error(error), line_(line) {}
  [[nodiscard]] size_t line() const { return line_; }

 private:
  size_t line_;
};

// `cause`, followed by the command to use.
[[nodiscard]] inline std::string WithSaveCommand(std::string_view cause) {
  return std::string(cause).append("; save the objects with: ").append(SaveCommand());
}

[[nodiscard]] inline Error FromPythonClient(std::string_view field) {
  return Error{WithSaveCommand(
      std::string("its fields are in snake_case (")
          .append(field)
          .append("), as Python's client prints them without ApiClient().sanitize_for_serialization()"))};
}

[[nodiscard]] inline Error CutOff(std::string_view sign) {
  return Error{WithSaveCommand(std::string("cut off: ").append(sign))};
}

[[nodiscard]] inline Unreadable PartTooLarge() {
  return Unreadable{fmt::format("one object or line is larger than the limit of {} bytes", kMaxPartBytes)};
}

[[nodiscard]] inline Error NotUtf8(size_t line) {
  return Error{fmt::format(
      "line {}: not valid UTF-8; save the file as UTF-8, or unpack it if it is compressed", line)};
}

}  // namespace podstall::files
