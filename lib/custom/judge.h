#pragma once

#include "custom/row.h"
#include "state/cluster_view.h"

namespace podstall::custom {

// What a resource says of itself. It takes no clock: how long a state may last is for the caller to say.
struct Verdict {
  State state = State::kNoOpinion;
  // These two can be published: each is made of plain words, or else is empty.
  std::string sign;        // The deciding condition or field, such as "Ready=False" or "phase Failed".
  std::string reason;      // Such as "SecretSyncedError".
  Untrusted message;       // On one line and bounded, but not masked. It has a reason that is no plain word.
  Untrusted warning;       // The newest Warning Event's message, where it may add to that.
  MaybeTime since;         // The resource's creation, if `dated` is false.
  bool dated = false;      // The status says when this state began.
  bool final = false;      // It is a run that has failed for good.
  bool inherited = false;  // From its row's sign.

  // The sign and the reason, for a sentence.
  [[nodiscard]] std::string Grounds() const;
  // The message and then the warning, as one line to quote.
  [[nodiscard]] Untrusted Quote() const;
};

// By its row's signs, and then by the conventions. kUnanswered takes a row that `answers`: without one, an
// observedGeneration that is behind is progress.
[[nodiscard]] Verdict Judge(const model::CustomResource& resource,
                            std::span<const state::EventFact> events = {});
// The same, with the Events that `view` has about it, and the resources that it needs.
[[nodiscard]] Verdict Judge(const model::CustomResource& resource, const state::ClusterView& view);

}  // namespace podstall::custom
