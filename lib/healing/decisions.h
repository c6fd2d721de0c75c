#pragma once

#include <map>

#include "model/kinds.h"

// The record of init containers that keep their declared requests, as the data of a ConfigMap. Pure.
//
// Each decision is one entry, "v1.NAMESPACE.HASH", and the key alone holds the container. The value is
// JSON that says what the hash stands for, and when and why it was decided. Keys with any other
// prefix belong to other versions, and are neither read nor changed.
namespace podstall::healing {

// With values of under 900 bytes, this many fit the 1 MiB of a ConfigMap.
inline constexpr size_t kMaxDecisions = 1000;

// The workload as the Pod alone tells it, and the same before and after the Pod has a name. The Jobs
// of a CronJob are one workload, and so are ownerless Pods with one generateName.
[[nodiscard]] model::WorkloadName WorkloadAtAdmission(const model::Meta& pod);

// One revision of one workload's init container.
struct Subject {
  std::string ns;
  model::WorkloadName workload;
  std::string container, revision;

  [[nodiscard]] std::string Key() const;
  bool operator==(const Subject&) const = default;
};

struct Decision {
  Subject subject;
  std::string reason;  // "exited with code 1"
  WallTime time;       // 1970 if the value cannot be read.

  [[nodiscard]] std::string Value() const;
  bool operator==(const Decision&) const = default;
};

class Decisions {
 public:
  Decisions() = default;
  explicit Decisions(const model::StringMap& data);

  [[nodiscard]] const Decision* Find(const Subject& subject) const;
  [[nodiscard]] size_t size() const { return by_key_.size(); }

  // The entries to write, by key. One without a value is to be removed.
  using Edits = std::map<std::string, std::optional<std::string>>;

  // Adds `decision` and notes in `edits` what that takes. A full record gives up an old decision that
  // a later revision has superseded, else the oldest of the namespace that holds most. False, with
  // nothing changed, if the subject is there already or no decision can be given up.
  bool Add(const Decision& decision, Edits& edits);

 private:
  // The key of the decision to give up for `newcomer`.
  [[nodiscard]] std::optional<std::string> Expendable(const Decision& newcomer) const;

  std::map<std::string, Decision> by_key_;
};

}  // namespace podstall::healing
