#pragma once

#include <map>

#include "sizing/policy.h"
#include "sizing/requests.h"

// The annotation in which the webhook tells what it changed. Anyone who may write a Pod can forge it,
// and it travels with a copied manifest. So it only ever leads to a request being left alone: no
// value in it becomes a request. Pure, and safe from any thread.
namespace podstall::healing {

using sizing::kDeclaredAnnotation;
// Room for 50 init containers with the longest names. The controller's thread parses this text.
inline constexpr size_t kMaxAnnotationBytes = 16 << 10;

// One container's requests. Zero stands for none.
struct Requests {
  sizing::Quantity cpu, memory;

  [[nodiscard]] static Requests Of(const model::Container& container);
  [[nodiscard]] std::string Describe() const;  // "cpu 2, memory 1Gi"
  bool operator==(const Requests&) const = default;
};

// What the webhook did to one init container.
struct RequestChange {
  Requests declared, applied;
  // Revision() of the container as the webhook first saw it. It cannot be worked out from the stored
  // Pod, whose image a later webhook may have rewritten.
  std::string revision;

  [[nodiscard]] bool Lowered() const {
    return applied.cpu < declared.cpu || applied.memory < declared.memory;
  }
  bool operator==(const RequestChange&) const = default;
};
using RequestChanges = std::map<std::string, RequestChange>;  // By container name.

// A hash of the container's image and requests, however the quantities are spelled.
[[nodiscard]] std::string Revision(const model::Container& container);

// The changes that fit the Pod: those of ordinary init containers that have the requests said to be
// applied. Whatever else the annotation holds is passed over.
[[nodiscard]] RequestChanges ReadRequestChanges(const model::Pod& pod);

[[nodiscard]] std::string WriteRequestChanges(const RequestChanges& changes);

}  // namespace podstall::healing
