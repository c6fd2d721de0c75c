#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/shared.h"
#include "base/time.h"
#include "diagnosis/special_cases.h"
#include "diagnosis/vocabulary.h"
#include "model/pod.h"
#include "waits/waits.h"

namespace podstall::diagnosis {

inline constexpr std::string_view kOldRevision = "is of an old revision";

// What holds a Pod or workload up. Every string is one line of printable text.
struct Finding {
  Cause cause = Cause::kUnknown;
  Holder holder = Holder::kUnknown;
  std::string container;  // Empty where no single container is at fault.

  // The thing at fault, which `message` names: the gate, claim, volume, Secret, ConfigMap, image,
  // node, scheduler, finalizer, quota or webhook. For MissingKey it is the Secret or ConfigMap, as
  // "secret/NAME" or "configmap/NAME". May be empty.
  std::string subject;

  // What other workloads may share: a registry host, a node, or "cluster" for the network.
  std::string source;

  // One plain sentence with this object's own facts. It holds no text that a container wrote, so
  // that it can be published.
  std::string message;

  // The status fields and Events behind the finding. These may quote a container: show them only to
  // a user who could read them anyway.
  std::vector<std::string> evidence;
  // What the container waits for, or may. Null if nothing.
  Shared<std::vector<waits::Wait>> waits;

  bool hidden_waits = false;  // It hangs, and a ConfigMap that cannot be seen may say what for.

  bool has_log = false;       // The container has run, and its log bears on the cause.
  bool previous_log = false;  // That log is the one that takes --previous.

  // Nothing has visibly failed: this is only what the Pod is waiting for. It does not displace a
  // failure seen earlier in the same stall, as Events expire and back-off hides errors.
  bool tentative = false;

  SpecialCase special = SpecialCase::kNone;  // Picks other advice than the cause's own.
  MaybeTime recheck_at;                      // When it changes if no news comes.

  // The Pod is of a StatefulSet's old revision, and has to be deleted. The message then has kOldRevision.
  bool old_revision = false;
  std::string key;        // For MissingKey.
  std::string near_miss;  // A name that exists, and is close to the one that is missing. The message has it.

  bool operator==(const Finding&) const = default;
};

// Whether `text` has all of `name`, and not just as a part of a longer one.
[[nodiscard]] bool Mentions(std::string_view text, std::string_view name);

// Whether an earlier message of the same cause still names what `finding` holds at fault. Its figures and the
// text that it quotes may differ.
[[nodiscard]] bool StillDescribes(std::string_view message, const Finding& finding);

// The object that a finding is about.
struct Target {
  std::string kind, ns, name;
  std::string node;                 // May be empty.
  const model::Pod* pod = nullptr;  // With it, the advice fits the case more closely.
};

struct Advice {
  std::vector<std::string> next;  // Commands to paste, shell-quoted.
  std::string fix;                // What to do in this case.
  std::string prevention;
};

[[nodiscard]] Advice Advise(const Finding& finding, const Target& target);

}  // namespace podstall::diagnosis
