#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/shared.h"
#include "base/time.h"
#include "base/untrusted.h"
#include "dependencies/waits.h"
#include "diagnosis/facts.h"
#include "diagnosis/vocabulary.h"
#include "model/pod.h"

namespace podstall::diagnosis {

// A finer cause: the name of a row of the catalogue. SubcauseNamed() in catalogue.h gives the values.
enum class Subcause : uint16_t { kNone };

// A part of a finding's sentence: a row of the catalogue, and the values that it takes.
struct Phrase {
  struct Value {
    std::string text;
    bool quoted = false;  // Kubernetes wrote it.
    Untrusted seen;       // In place of `text`, from a container. Only Finding::full_message gets it.
    bool operator==(const Value&) const = default;
  };
  Subcause row = Subcause::kNone;
  std::vector<Value> values;
  bool operator==(const Phrase&) const = default;
};

// What holds a Pod or workload up. Every string is one line of printable text.
struct Finding {
  Cause cause = Cause::kUnknown;
  Holder holder = Holder::kUnknown;
  Subcause subcause = Subcause::kNone;
  std::string container;  // Empty where no single container is at fault.

  // The thing at fault, which `message` names: the gate, claim, volume, Secret, ConfigMap, image,
  // node, scheduler, finalizer, quota or webhook. For MissingKey it is the Secret or ConfigMap, as
  // "secret/NAME" or "configmap/NAME". May be empty.
  std::string subject;

  // What other workloads may share: a registry host, a node, or "cluster" for the network.
  std::string source;

  Facts facts;

  // One plain sentence, which Finish makes from the phrases. It holds no text that a container wrote, so that
  // it can be published. It is for people: code reads the subcause and the facts.
  std::string message;

  std::vector<Phrase> phrases;

  // A stall that is kept has none of these three. Engine::List finds them again.
  std::vector<Untrusted> evidence;  // The status fields and Events behind it.
  Untrusted quote;                  // The container's or the probe's line that says why.
  Untrusted full_message;           // `message` with what the container wrote. Empty if that adds nothing.

  // What the container waits for, or may. Null if nothing.
  Shared<std::vector<dependencies::Wait>> waits;

  bool hidden_waits = false;  // It hangs, and a ConfigMap that cannot be seen may say what for.

  bool has_log = false;       // The container has run, and its log bears on the cause.
  bool previous_log = false;  // That log is the one that takes --previous.
  bool awaits_log = false;    // It has been asked for, and may add a subcause.

  // Nothing has visibly failed: this is only what the Pod is waiting for. It does not displace a
  // failure seen earlier in the same stall, as Events expire and back-off hides errors.
  bool tentative = false;

  MaybeTime recheck_at;  // When it changes if no news comes.

  // The sentence for a reader who may see the container's log.
  [[nodiscard]] Untrusted FullMessage() const { return full_message.empty() ? message : full_message; }
  // The phrase of its subcause, or null.
  [[nodiscard]] const Phrase* SubcausePhrase() const;
  // Adds sentences around those of a finished finding.
  void Extend(std::string_view before, std::string_view after);
  void DropUntrusted();

  bool operator==(const Finding&) const = default;
};

// What the JSON, annotations, metrics and history call a subcause. Most have no such name.
[[nodiscard]] std::string_view PublicName(Subcause subcause);

// Whether `text` has all of `name`, and not just as a part of a longer one.
[[nodiscard]] bool Mentions(std::string_view text, std::string_view name);

// Whether two findings of one cause hold the same things at fault. Their figures and quotes may differ.
[[nodiscard]] bool BlameTheSame(const Finding& earlier, const Finding& later);

// The same for a message that another process has published. That has no facts, so it is held against what
// the catalogue makes of this finding's. To reword a row only has the annotation written once more.
[[nodiscard]] bool CouldHavePublished(std::string_view published, const Finding& finding);

// Of another process's finding, only the cause, the container and the text are left in a Pod's annotations.
[[nodiscard]] Finding FromAnnotations(Cause cause, std::string container, std::string message,
                                      const model::Pod& pod);

// The names, figures and quotes of the finding's sentence, without podstall's own words.
[[nodiscard]] std::string ValuesOf(const Finding& finding);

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
