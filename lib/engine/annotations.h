#pragma once

#include <array>

#include "diagnosis/vocabulary.h"
#include "model/meta.h"

namespace podstall::engine {

// The annotations on a stalled Pod, as text. All are empty on any other.
struct StallAnnotations {
  std::string stage, holder, cause, container, since, message;

  [[nodiscard]] static StallAnnotations Of(const model::Meta& meta);
  [[nodiscard]] bool empty() const { return *this == StallAnnotations{}; }
  bool operator==(const StallAnnotations&) const = default;
};

inline constexpr std::array<std::pair<std::string_view, std::string StallAnnotations::*>, 6> kAnnotationKeys{{
    {"podstall.io/stage", &StallAnnotations::stage},
    {"podstall.io/holder", &StallAnnotations::holder},
    {"podstall.io/cause", &StallAnnotations::cause},
    {"podstall.io/container", &StallAnnotations::container},
    {"podstall.io/since", &StallAnnotations::since},
    {"podstall.io/message", &StallAnnotations::message},
}};

inline StallAnnotations StallAnnotations::Of(const model::Meta& meta) {
  StallAnnotations annotations;
  for (const auto& [key, field] : kAnnotationKeys) annotations.*field = model::Get(meta.annotations, key);
  return annotations;
}

}  // namespace podstall::engine
