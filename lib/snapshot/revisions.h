#pragma once

#include "snapshot/live.h"

namespace podstall::snapshot {

// Asks for a Deployment, StatefulSet or DaemonSet and its revisions, in two requests. With `pods`, it also
// lists the workload's Pods and the Events of its namespace. Any failure is only a note.
[[nodiscard]] Seen FetchRevisions(kube::Client& client, const model::ObjectRef& workload, bool pods);

}  // namespace podstall::snapshot
