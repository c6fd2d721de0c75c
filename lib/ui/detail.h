#pragma once

#include "inspector/inspector.h"
#include "ui/source.h"

// What `explain KIND/NAME` says, for the view of one object.
namespace podstall::ui {

// Whether `typed` stands for `object`. It may spell a custom kind in any way that owners are known by.
[[nodiscard]] bool Names(const WorkloadId& typed, const WorkloadId& object);
// Whether the item is about `id` itself, or about one of its Pods or Jobs.
[[nodiscard]] bool IsAbout(const inspector::Item& item, const WorkloadId& id);
[[nodiscard]] inline bool IsBad(const inspector::Item& item) { return item.report.stalled || item.failed; }

// `resolve` is one of those in inspector/target.h. Throws Refusal if the kind is unknown or ambiguous.
[[nodiscard]] inspector::Scope ScopeOf(
    const WorkloadId& id, const std::function<inspector::Target(const inspector::Scope&)>& resolve);

// Without a log or changes. `pod` is as in Focus. Throws Refusal, with 404 only if the object is not there.
[[nodiscard]] Detail DetailOf(const inspector::Inspector& inspector, const inspector::Scope& scope,
                              const std::string& pod);
void AddLogAndChanges(Detail& detail, const inspector::Inspector& inspector, std::optional<size_t> tail,
                      revisions::Values values);

}  // namespace podstall::ui
