#pragma once

#include "serve/listener.h"
#include "ui/overview.h"

namespace podstall::ui {

// The parameters of a view. An empty field asks for nothing.
struct Query {
  WorkloadId id;
  std::string pod, cause, owner;
  std::vector<std::string> words;  // In lower case.
  std::optional<size_t> limit;
  std::optional<Duration> since;

  // Throws Refusal for a malformed parameter.
  [[nodiscard]] static Query Of(const serve::IncomingRequest& request);

  // Whether `text` has every word, in any case.
  [[nodiscard]] bool Finds(std::string text) const;
  // Whether a workload is the one that it names, as far as it does, and has every word in its name.
  [[nodiscard]] bool Takes(const WorkloadId& workload) const;
  // Throws Refusal unless all of `id` is given.
  [[nodiscard]] const WorkloadId& Named() const;
};

}  // namespace podstall::ui
