#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "model/kinds.h"

namespace podstall::snapshot {

// The command that saves all that a diagnosis draws on.
[[nodiscard]] inline std::string SaveCommand() {
  std::string kinds = "pods";
  for (const auto& info : model::kKinds) {
    if (!info.evidence.empty() || info.kind == model::Kind::kControllerRevision ||
        info.kind == model::Kind::kCronJob)
      kinds.append(",").append(info.plural);
  }
  return "kubectl get " + kinds + " -A -o json";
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

}  // namespace podstall::snapshot
