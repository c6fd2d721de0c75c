#include "model/workload_kinds.h"

#include <catch2/catch.hpp>

#include "model/revision.h"

namespace podstall::model {
namespace {

Meta OwnedBy(Kind kind, const std::string& name, StringMap labels = {}) {
  return {.ns = "shop",
          .labels = std::move(labels),
          .owners = {{"apps/v1", std::string(Name(kind)), name, "", true}}};
}

TEST_CASE("each row says all that is needed to tell its revisions") {
  for (const auto& row : WorkloadKinds()) {
    INFO(Name(row.kind));
    CHECK(&TraitsOf(Name(row.kind)) == &row);
    CHECK(row.revisions_in.has_value() == !row.hash_label.empty());
    CHECK(row.generation_label.empty() == row.generation_annotation.empty());
    CHECK(row.HasReplicaSets() == !row.number_annotation.empty());
    if (!row.HasReplicaSets()) continue;
    const auto pod = OwnedBy(Kind::kReplicaSet, "web-5d4f", {{std::string(row.hash_label), "5d4f"}});
    CHECK(ApparentWorkload(pod) == WorkloadName{std::string(Name(row.kind)), "web"});
    CHECK(RevisionOf(pod).hash == "5d4f");
    CHECK(RevisionNumber({.annotations = {{std::string(row.number_annotation), "7"}}}) == 7);
  }
  CHECK_FALSE(TraitsOf("CloneSet").revisions_in);
}

TEST_CASE("a Pod's revision is read from the label that its owner's kind sets") {
  const StringMap both{{"pod-template-hash", "copied"}, {"controller-revision-hash", "db-7c"}};
  const auto pod = OwnedBy(Kind::kStatefulSet, "db", both);
  CHECK(RevisionOf(pod).hash == "db-7c");
  CHECK(IsUpToDate(pod, {.kind = Kind::kStatefulSet, .update_revision = "db-7c"}));
  CHECK_FALSE(IsUpToDate(pod, {.kind = Kind::kStatefulSet, .update_revision = "db-8d"}));
  CHECK(IsUpToDate(OwnedBy(Kind::kJob, "migrate", both), {.kind = Kind::kJob}));
  CHECK(RevisionOf("CloneSet", "web", {{"controller-revision-hash", "web-7c"}}).hash == "web-7c");
  CHECK(RevisionOf("ReplicaSet", "web-7c", {{"rollouts-pod-template-hash", "7c"}}).hash == "7c");
}

TEST_CASE("a DaemonSet's Pod is matched by its generation, and with a ControllerRevision by its hash") {
  const auto pod = OwnedBy(Kind::kDaemonSet, "agent",
                           {{"controller-revision-hash", "7c"}, {"pod-template-generation", "1"}});
  Workload set{.kind = Kind::kDaemonSet, .current = 2, .updated = 1};
  set.meta.annotations = {{std::string(kTemplateGenerationAnnotation), "3"}};
  CHECK_FALSE(IsUpToDate(pod, set));
  set.updated = 2;  // As after a rollback.
  CHECK(IsUpToDate(pod, set));

  auto revision = OwnedBy(Kind::kDaemonSet, "agent");
  revision.name = "agent-7c";
  CHECK(IsOfRevision(pod, Kind::kControllerRevision, revision));
  revision.owners[0].name = "other";
  CHECK_FALSE(IsOfRevision(pod, Kind::kControllerRevision, revision));
}

}  // namespace
}  // namespace podstall::model
