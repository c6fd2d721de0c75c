#pragma once

#include <array>

#include "diagnosis/finding.h"
#include "diagnosis/vocabulary.h"
#include "model/kinds.h"
#include "model/meta.h"
#include "roots/chain.h"

namespace podstall::engine {

// What the engine has concluded about a Pod, at its last decision.
enum class PodState : uint8_t {
  kSettled,     // Ready or finished, with nothing left to watch for.
  kWaiting,     // A step of its start-up, or its deletion, is under way and within its limit.
  kStalled,     // An episode is open.
  kRecovering,  // It looks healthy, but has crashed or been unready so lately that this may come back.
  kFailed,      // It has failed for good, and no longer counts as stalled.
  kIgnored,     // It is held up, but an annotation or the configuration says never to report it.
};

// Some Pods of one direct owner.
struct PodNames {
  model::WorkloadName owner;  // Empty if they have none.
  std::string names;          // With a space after each.
};

// About a Pod that is starting, stalled or crashing, a workload whose Pods are refused or keep being evicted,
// or a Job that lost its Pods before its app ran.
struct Report {
  std::string api_version, kind, ns, name, uid;
  std::string event_uid;  // Where Events know the Pod by another UID, as they do a static Pod.
  model::WorkloadName workload;
  std::string owner_uid;  // The Pod's direct owner; for a refusal, the object that tries to create Pods.
  std::string node;
  std::string status;  // kubectl's STATUS; empty for a workload.

  diagnosis::Stage stage = diagnosis::Stage::kPending;
  WallTime since;
  MaybeTime until;  // Of a stall that has ended.
  bool stalled = false;
  bool ignored = false;
  MaybeTime stalls_at;     // While not stalled: when it will be if nothing changes.
  bool finished = false;   // It has failed for good. It counts as stalled for 15 minutes.
  int64_t recurrence = 0;  // 0 until a cause returns within the stall; then different for each return.
  diagnosis::Finding finding;
  roots::Chain chain;
  size_t alike = 1;                 // The Pods that it stands for. See Filter::summarize.
  std::vector<PodNames> pod_names;  // Of the same Pods. Only a summary and a command's list have them.
};

// The annotations on a stalled Pod, as text. All are empty on any other.
struct StallAnnotations {
  std::string stage, holder, cause, container, since, message;
  std::string root, root_message;  // As much of them as the namespace may know.
  std::string subcause;

  [[nodiscard]] static StallAnnotations Of(const model::Meta& meta);
  [[nodiscard]] bool empty() const { return *this == StallAnnotations{}; }
  bool operator==(const StallAnnotations&) const = default;

  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const StallAnnotations& it) {
    return Hash::combine(std::move(hash), it.stage, it.holder, it.cause, it.container, it.since, it.message,
                         it.root, it.root_message, it.subcause);
  }
};

inline constexpr std::array<std::pair<std::string_view, std::string StallAnnotations::*>, 9> kAnnotationKeys{{
    {"podstall.io/stage", &StallAnnotations::stage},
    {"podstall.io/holder", &StallAnnotations::holder},
    {"podstall.io/cause", &StallAnnotations::cause},
    {"podstall.io/subcause", &StallAnnotations::subcause},
    {"podstall.io/container", &StallAnnotations::container},
    {"podstall.io/since", &StallAnnotations::since},
    {"podstall.io/message", &StallAnnotations::message},
    {"podstall.io/root", &StallAnnotations::root},
    {"podstall.io/root-message", &StallAnnotations::root_message},
}};

inline StallAnnotations StallAnnotations::Of(const model::Meta& meta) {
  StallAnnotations annotations;
  for (const auto& [key, field] : kAnnotationKeys) annotations.*field = model::Get(meta.annotations, key);
  return annotations;
}

}  // namespace podstall::engine
