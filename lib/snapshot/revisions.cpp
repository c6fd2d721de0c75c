#include "snapshot/revisions.h"

#include <fmt/core.h>

#include "kube/sleep.h"
#include "model/workload_kinds.h"
#include "revisions/way_back.h"

namespace podstall::snapshot {
namespace {

// The diagnosis is at hand, and should not wait long for what only adds to it.
constexpr Duration kRevisionsTimeout = 10s;

// Returns false if the user lacks a right that they need.
bool ListRevisions(Lister& lister, const model::ObjectRef& workload, bool pods) {
  using model::Kind;
  if (!lister.Get(workload)) return false;
  const auto& found = lister.snapshot().workloads;
  if (found.empty() || found.front().meta.generation == 1) return true;
  const auto selector = SelectorText(found.front());
  if (const auto release = revisions::HelmReleaseOf(found.front()))
    lister.ListMetadata(
        {Kind::kSecret, release->ns, "owner=helm,name=" + release->name, "type=helm.sh/release.v1"});
  const auto kind = TraitsOf(workload.kind).revisions_in.value();
  if (!lister.ListAsJson({kind, workload.ns, selector})) return false;
  if (pods) {
    lister.List({Kind::kPod, workload.ns, selector});
    lister.List({Kind::kEvent, workload.ns});
  }
  return true;
}

}  // namespace

Seen FetchRevisions(kube::Client& client, const model::ObjectRef& workload, bool pods) {
  const kube::Deadline deadline(kRevisionsTimeout);
  Lister lister(client, deadline.token());
  std::string problem;
  try {
    if (ListRevisions(lister, workload, pods)) return {std::move(lister.snapshot())};
    problem = lister.first_refusal();
  } catch (const Error& error) {
    problem = error.what();
  }
  return {.notes = {fmt::format("Could not see whether a rollout changed something: {}", problem)}};
}

}  // namespace podstall::snapshot
