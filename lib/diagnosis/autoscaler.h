#pragma once

#include "diagnosis/finding.h"
#include "diagnosis/position.h"

// What Karpenter or cluster-autoscaler has said about a Pod without a node. Its newest word counts.
namespace podstall::diagnosis {

// It has promised a node, and has since neither refused one nor failed to launch it.
[[nodiscard]] bool IsNodeComing(const PodInput& c);

// It has promised a node at some time, so it knows of nodes that would fit.
[[nodiscard]] bool WasPromisedNode(const PodInput& c);

// Ends the message with its verdict, if there is one.
void AddAutoscaler(const PodInput& c, Finding& finding);

}  // namespace podstall::diagnosis
