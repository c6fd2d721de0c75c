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
    if (!info.evidence.empty()) kinds.append(",").append(info.plural);
  }
  return "kubectl get " + kinds + " -A -o json";
}

// The text is something other than Kubernetes objects. In a folder, such a file is passed over.
class NotObjects : public Error {
 public:
  using Error::Error;
};

// `cause`, followed by the command to use.
[[nodiscard]] inline std::string WithSaveCommand(std::string_view cause) {
  return std::string(cause).append("; save the objects with: ").append(SaveCommand());
}

[[nodiscard]] inline Error CutOff(std::string_view sign) {
  return Error{WithSaveCommand(std::string("cut off: ").append(sign))};
}

}  // namespace podstall::snapshot
