#pragma once

#include <nlohmann/json_fwd.hpp>

#include "healing/decisions.h"
#include "sizing/recommend.h"

// What the webhook changes in a Pod. Pure.
namespace podstall::webhook {

struct Mutation {
  std::vector<sizing::Recommendation> recommendations;
  std::string annotation;  // What healing::kDeclaredAnnotation should hold. Empty: it should be absent.
};

// The new requests follow from the spec alone. An init container with a decision is left wholly as it
// is. The API server calls again after another webhook has added a container, and changes that fit the
// Pod are then taken for those of the first call, so that what was declared stays on record.
[[nodiscard]] Mutation Mutate(const model::Pod& pod, std::span<const model::LimitRule> rules,
                              const healing::Decisions& decisions, bool raise);

// The RFC 6902 operations that make `pod` so; none if it is so already. Throws Error if the annotation
// would be too large for the API server to accept, or for healing to read.
[[nodiscard]] nlohmann::json JsonPatch(const Mutation& mutation, const nlohmann::json& pod);

}  // namespace podstall::webhook
