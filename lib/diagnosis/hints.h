#pragma once

#include "diagnosis/finding.h"
#include "diagnosis/position.h"

// What other objects add to a finished finding, whatever rule made it.
namespace podstall::diagnosis {

// Where a Secret, ConfigMap, key or service account is missing and one of a close name exists, says so.
void AddNearMiss(const state::ClusterView& view, std::string_view ns, Finding& finding);

// The same for a Pod's pull secrets too, and whether its StatefulSet has a newer template that it keeps out.
void AddHints(const PodInput& c, Finding& finding);

}  // namespace podstall::diagnosis
