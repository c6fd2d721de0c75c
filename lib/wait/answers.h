#pragma once

#include "custom/row.h"
#include "inspector/cluster.h"

namespace podstall::wait {

// Whether a status that names no generation is about the resource's newest spec.
enum class Answer : uint8_t {
  kNotAsked,
  kGiven,         // The status was written after the spec.
  kNoneEarlier,   // None shows, but this release has not changed the spec.
  kNone,          // None shows. An operator that has nothing to change writes none.
  kOperatorDown,  // None shows, and its operator has no Ready Pod.
};

// What the command did to a resource's spec. Unknown without a command.
enum class Change : uint8_t { kUnknown, kMade, kNone };

// By the times in the object's managedFields and conditions, for a wait that `began` then. It is one of
// kGiven, kNoneEarlier and kNone.
[[nodiscard]] Answer AnswerIn(const model::Json& object, Change change, WallTime began);

// Asks the server what the watches do not show: when a resource was written, and whether its operator runs.
class Answers {
 public:
  // `cluster` must outlive it.
  explicit Answers(inspector::Cluster& cluster) : cluster_(cluster) {}

  // Empty if the server does not give the resource.
  [[nodiscard]] std::optional<Answer> To(const model::ObjectRef& resource, Change change,
                                         const std::stop_token& stop);

 private:
  [[nodiscard]] bool IsOperatorDown(const custom::Row& row, const std::stop_token& stop);

  inspector::Cluster& cluster_;
  const WallTime began_ = Now();
  MaybeTime listed_at_;
  std::vector<model::Workload> deployments_;  // Of all namespaces.
};

}  // namespace podstall::wait
