#pragma once

#include "serve/listener.h"
#include "ui/overview.h"

namespace podstall::ui {

inline constexpr size_t kLargestLimit = 1000;

// Each way to type an object's name into a search, in lower case, with the kind as kubectl takes it.
[[nodiscard]] std::string Spellings(std::string_view ns, std::string_view kind, std::string_view name);

// The parameters of a view. An empty field asks for nothing.
struct Query {
  struct Order {
    std::string column;
    bool descending = false;
  };

  WorkloadId id;
  std::string pod, cause, owner;
  std::vector<std::string> words;  // In lower case.
  std::string sort;                // "cpu", or "-cpu" to descend.
  std::optional<size_t> limit, tail;
  std::optional<Duration> since;

  // Throws Refusal for a malformed parameter.
  [[nodiscard]] static Query Of(const serve::IncomingRequest& request);

  // Whether `text` has every word, in any case.
  [[nodiscard]] bool Finds(std::string text) const;
  // Whether a workload is the one that it names, as far as it does, and has every word in its name.
  [[nodiscard]] bool Takes(const WorkloadId& workload) const;
  // What `sort` asks for. Throws Refusal if it names none of `columns`.
  [[nodiscard]] Order OrderAmong(const std::vector<std::string_view>& columns) const;
  // Throws Refusal unless all of `id` is given.
  [[nodiscard]] const WorkloadId& Named() const;
};

}  // namespace podstall::ui
