#pragma once

#include <span>

#include "model/kinds.h"

namespace podstall::yaml {
class Node;
}

// What is particular to a kind of custom resource, as data. docs/operators.md has the YAML form.
namespace podstall::custom {

enum class State : uint8_t {
  kNoOpinion,  // Nothing that it says is understood, or its kind never says anything.
  kHealthy,
  kDone,
  kPaused,
  kProgressing,
  kQueued,      // For capacity, which may come.
  kUnanswered,  // No controller has written a status, or none for its newest spec.
  kNeverAdmitted,
  kFailing,
};

// Texts with field paths in braces, such as "{metadata.name}-app". The first whose fields are set counts.
using Template = std::vector<std::string>;

// A state, and the condition or field that shows it. The lists hold globs; an empty one matches any text.
struct Sign {
  State state = State::kNoOpinion;
  std::string condition, field;  // One of them: a type, or a path.
  std::vector<std::string> values, reasons, messages;
  std::string message_field;  // Where a field's message is.
  bool inherited = false;     // It only repeats that what it needs is not at work.
  bool operator==(const Sign&) const = default;
};

// Whatever the case of the letters.
[[nodiscard]] bool MatchesAny(const std::vector<std::string>& globs, const std::string& text);

// Names other objects. A group that is not set is the row's own, and a namespace the resource's own.
struct Pointer {
  Template group, kind, ns, name;
  bool operator==(const Pointer&) const = default;
};

struct Row {
  model::Kind kind{};                    // Info(kind) has its group, name, plural and scope.
  std::vector<std::string> short_names;  // For files, which may lack its definition.
  std::string operator_name;             // Such as "cert-manager".
  std::vector<std::string> deployments;  // Globs for the operator's own: NAME, or NAMESPACE/NAME.
  std::vector<std::string> finalizers;   // Prefixes.
  bool answers = true;                   // Its controller gives each object a status.
  bool runs_once = false;   // As a Job: it progresses for as long as it runs, and a failure stays.
  std::vector<Sign> signs;  // The first that matches decides, before the conventions.
  std::vector<Pointer> makes, needs;
  bool makes_while_mounted = false;  // Only while a Pod has a CSI volume that names it.
  std::string csi_driver;            // Each volume of this driver has an object, named by its handle.
  bool is_ticket = false;            // It stands in a queue for its owner.
  bool is_workload = false;          // It has a Pod template and ReplicaSets, as a Deployment has.
  Template resumes_after;            // Paths. While one of these fields is set, a pause ends by itself.
  std::string pod_label;             // Has its name, on Pods that it may not own.
  std::vector<std::string> paths;    // Of all the fields that the above name.

  [[nodiscard]] bool IsOperator(std::string_view ns, std::string_view deployment) const;
  bool operator==(const Row&) const = default;
};

// Reads `customResources`: rows, and names of shipped rows or operators. Throws Error with the line.
[[nodiscard]] std::vector<Row> ReadRows(const yaml::Node& list);

// Adds rows to the shipped ones for the whole process, in place of those of the same kinds.
void UseRows(std::span<const Row> rows);

// The shipped rows are parsed at the first call of one of these. A row lasts as long as the process.
[[nodiscard]] std::vector<const Row*> Rows();
[[nodiscard]] const Row* RowOf(model::Kind kind);  // Null if it has none, as for the next two.
[[nodiscard]] const Row* RowOf(std::string_view group, std::string_view kind);
[[nodiscard]] const Row* RowOfFinalizer(std::string_view finalizer);
// For the kind in a WorkloadName, which has no group.
[[nodiscard]] const Row* RowOfWorkload(std::string_view kind);

// Whether its objects are known to get no status, though their definition may provide for one.
[[nodiscard]] bool IsSilent(model::Kind kind);

}  // namespace podstall::custom
