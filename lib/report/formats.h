#pragma once

#include <span>

#include "inspector/explanation.h"
#include "inspector/scope.h"
#include "report/table.h"
#include "sizing/survey.h"

// Each gives whole lines, safe for a terminal.
namespace podstall::report {

using inspector::Explanation;
using inspector::Item;

// A row for each workload and diagnosis, under its root, and a count; or the sentence that nothing is wrong.
[[nodiscard]] std::string Overview(const Explanation& explanation, const inspector::Scope& scope,
                                   const Terminal& terminal);

// A row for each Pod, with its node, container and root.
[[nodiscard]] std::string WideOverview(const Explanation& explanation, const inspector::Scope& scope,
                                       const Terminal& terminal);

// All that is known of one item: verdict, chain, timeline, evidence, log and advice.
[[nodiscard]] std::string Detail(const Item& item, WallTime now, const Terminal& terminal);

[[nodiscard]] std::string Notes(std::span<const std::string> notes, const Terminal& terminal);

// The output of `explain -o json`, with a final newline. Every item has every field.
[[nodiscard]] std::string ToJson(const Explanation& explanation);

// "migrate: cpu 2 -> 250m, memory stays 1Gi (the QoS class would change)", without a newline.
[[nodiscard]] std::string RecommendationText(const sizing::Recommendation& one);

// `wide` adds each Pod's effective request, unrounded.
[[nodiscard]] std::string OverheadTable(std::span<const sizing::Group> groups, const Terminal& terminal,
                                        bool wide);

[[nodiscard]] std::string OverheadJson(std::span<const sizing::Group> groups);

// Strategic merge patches, as one YAML document for each workload.
[[nodiscard]] std::string OverheadPatches(std::span<const sizing::Edit> edits);

// The same as shell commands. `kubectl` is how each begins, with the flags that choose the cluster.
[[nodiscard]] std::string OverheadCommands(std::span<const sizing::Edit> edits, std::string_view kubectl);

}  // namespace podstall::report
