#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "serve/listener.h"
#include "ui/board.h"

// What the views have in common: their parameters, and the parts of their answers.
namespace podstall::ui {

using Json = nlohmann::ordered_json;

// An empty field asks for nothing.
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
  // Whether a workload is the one that it names, as far as it does, and has every word in its name or in
  // `more`.
  [[nodiscard]] bool Takes(const WorkloadId& workload, std::string_view more = "") const;
  // Throws Refusal unless all of `id` is given.
  [[nodiscard]] const WorkloadId& Named() const;
};

inline constexpr size_t kUsualLimit = 100;

// How often each value occurs, for the choices of a filter.
using Facets = std::map<std::string, size_t>;

[[nodiscard]] Json FacetsJson(const Facets& facets);
// An object with namespace, workloadKind and workload, and then `rest`.
[[nodiscard]] Json About(const WorkloadId& id, const Json& rest);
[[nodiscard]] Json TimeJson(MaybeTime time);
[[nodiscard]] Json SecondsJson(std::optional<Duration> duration);

}  // namespace podstall::ui
