#pragma once

#include "kube/resource.h"
#include "model/kinds.h"

namespace podstall::watch {

// Some objects of one kind, to list or to watch.
struct Selection {
  model::Kind kind;
  std::string ns;  // Empty for all namespaces.
  std::string label_selector, field_selector;

  [[nodiscard]] kube::Resource Resource() const {
    const auto& info = Info(kind);
    return {std::string(info.group), "v1", std::string(info.plural), ns, label_selector, field_selector};
  }
  // It has every object of its kind and namespace.
  [[nodiscard]] bool IsComplete() const { return label_selector.empty() && field_selector.empty(); }
};

}  // namespace podstall::watch
