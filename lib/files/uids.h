#pragma once

#include "model/snapshot.h"

namespace podstall::files {

// People blank out UIDs before they share a file. A UID that several objects have, such as "REDACTED", is
// replaced by one made from each object's name, in the object and in what refers to it. That unpacks the
// Pods.
void ReplaceBlankedUids(model::Snapshot& snapshot);

}  // namespace podstall::files
