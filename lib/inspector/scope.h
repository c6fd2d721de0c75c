#pragma once

#include <span>

#include "model/owners.h"
#include "model/selector.h"
#include "model/snapshot.h"
#include "watch/selection.h"

namespace podstall::inspector {

// The Pod or workload that a command is about.
struct Target {
  std::string kind;  // "Pod", "Deployment" and so on; any other kind as it was typed.
  std::string name;

  [[nodiscard]] static Target Of(const model::ObjectRef& object) {
    return {std::string(Name(object.kind)), object.name};
  }
  [[nodiscard]] bool IsPod() const { return kind == "Pod"; }
  [[nodiscard]] bool IsOfKind(std::string_view other) const;
  // As kubectl takes it: "deployment/web".
  [[nodiscard]] std::string Text() const;
};

// Reads "POD", "KIND/NAME" or "KIND NAME", with kubectl's short names, plurals and group suffixes.
// Empty for no words, and for "pods" alone. Throws Error for anything else.
[[nodiscard]] std::optional<Target> ParseTarget(std::span<const std::string> words);

// The part of a cluster that a command is about.
struct Scope {
  std::string ns;        // Empty for all.
  std::string selector;  // For Pods, in the syntax of -l.
  std::optional<Target> target;

  [[nodiscard]] static Scope Of(const model::ObjectRef& object) {
    return {object.ns, "", Target::Of(object)};
  }
};

// Which objects a scope takes: its target and what that owns, directly or through other workloads. The
// arguments must outlive it.
class ScopeFilter {
 public:
  ScopeFilter(const model::Owners& owners, const Scope& scope)
      : owners_(owners), scope_(scope), selector_(scope.selector) {}

  [[nodiscard]] bool Takes(const model::Pod& pod) const { return Takes("Pod", pod.meta, pod.meta.labels); }
  // A selector stands for the labels that the workload's Pods would have.
  [[nodiscard]] bool Takes(const model::Workload& workload) const {
    return Takes(Name(workload.kind), workload.meta, workload.template_meta.labels);
  }
  [[nodiscard]] bool Takes(std::string_view kind, const model::Meta& meta,
                           const model::StringMap& labels) const;

 private:
  const model::Owners& owners_;
  const Scope& scope_;
  model::Selector selector_;
};

// What to list or watch for a workload: its Pods, and then the owners in between, if it has any. For a kind
// without a selector, they take in others too.
[[nodiscard]] std::vector<watch::Selection> PartsOf(const model::Workload& workload);

}  // namespace podstall::inspector
