#pragma once

#include <string>
#include <vector>

#include "base/shared.h"
#include "base/untrusted.h"

namespace podstall::roots {

// One object on the way from a stalled workload to its root. Every plain string is one line of printable
// text, and holds nothing that a container wrote, no command line and no env value but a host's name.
struct Link {
  std::string kind, ns, name;  // `ns` is empty for an object that has none, such as a StorageClass.
  std::string cause;    // The name of a Cause or of a RootCause. Empty where the way only leads through.
  std::string message;  // A sentence about this object alone.
  // The same without what it tells of other namespaces. Empty if it tells nothing.
  std::string tenant_message;
  std::string subcause;  // Its public name, or empty.
  // Of a stalled workload, as in diagnosis::Finding. Only the chains of Engine::List have them.
  Untrusted quote, full_message;

  [[nodiscard]] bool IsAbsent() const;  // The fault is that the object does not exist.
  bool operator==(const Link&) const = default;
};

// Chains that lead the same way share their links, and so do a chain's copies.
using Links = std::vector<Shared<Link>>;

[[nodiscard]] Links SharedLinks(std::vector<Link> links);
// Replaces a link by a copy that nothing else has, and gives that.
[[nodiscard]] Link& Edit(Shared<Link>& link);

// The way to the one thing to fix.
struct Chain {
  Links links;  // From the workload to its root. Empty if the workload's fault is its own.
  // The root is itself a stalled workload, and not ignored: it has a report and an alert of its own.
  bool root_is_stalled = false;
  std::vector<std::string> next;  // Commands that look at the root, shell-quoted.
  std::string fix;                // What to do about the root, with its real values.
  std::string unseen;             // Without a root: a sentence on what could not be seen, if that is why.
  // Without a root: what may be one, and why that is not sure. It may tell of other namespaces.
  std::string suspicion;
  // Without a root: a sentence to follow the finding's, such as on what should make a Secret. It is not for
  // annotations, and may come with `fix` and `next`.
  std::string remark;
  std::string owner;  // "Kafka events": the fix has to be made there, or its operator would undo it.

  // `fix`, or `otherwise` if there is none, and then where to make it.
  [[nodiscard]] std::string Fix(const std::string& otherwise = "") const;
  void DropUntrusted();
  [[nodiscard]] const Link* root() const { return links.empty() ? nullptr : links.back().get(); }
  bool operator==(const Chain&) const = default;
};

// What a reader of the workload's own namespace may know. Of a root elsewhere, that is only that the Service
// or webhook in the way is not serving. The kind is empty if there is no root, or nothing may be told.
[[nodiscard]] Link TenantRoot(const Chain& chain);

}  // namespace podstall::roots
