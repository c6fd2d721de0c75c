#pragma once

#include "base/error.h"
#include "kube/client.h"
#include "model/snapshot.h"
#include "watch/selection.h"

namespace podstall::snapshot {

// A request to the API server failed.
class RequestError : public Error {
 public:
  explicit RequestError(kube::Failure failure) : Error(failure.message), failure_(std::move(failure)) {}
  [[nodiscard]] const kube::Failure& failure() const { return failure_; }

 private:
  kube::Failure failure_;
};

// A field selector that matches `value` exactly.
[[nodiscard]] std::string FieldIs(std::string_view field, std::string_view value);

// Reads objects from the cluster into a snapshot, with the user's own rights. What the user may not
// read is remembered, and the call returns false; any other failure throws RequestError.
class Lister {
 public:
  // `client` must outlive it.
  explicit Lister(kube::Client& client, std::stop_token stop = {})
      : client_(client), stop_(std::move(stop)) {}

  // Throws even for a missing right if the objects are Pods.
  bool List(const watch::Selection& selection);
  // The same for objects of which some may have been read before. A missing right never throws, and is
  // remembered only with `worth_a_note`.
  bool ListMore(const watch::Selection& selection, bool worth_a_note);
  // The same in one request and in JSON, for a few objects of which every field is needed.
  bool ListAsJson(const watch::Selection& selection);
  // The same for their metadata alone. A missing right is not remembered.
  void ListMetadata(const watch::Selection& selection);
  // Adds the policies of every other engine whose kinds the cluster has. It never throws for them.
  bool ListOtherPolicies();
  // Adds one object, if it exists. This needs the right to get, not to list.
  bool Get(const model::ObjectRef& object);
  // Adds a Namespace. Throws Error if the user may read it and it does not exist.
  void RequireNamespace(const std::string& name);

  [[nodiscard]] model::Snapshot& snapshot() { return snapshot_; }
  [[nodiscard]] const std::string& first_refusal() const { return first_refusal_; }
  // Sentences for the user on what could not be seen.
  [[nodiscard]] std::vector<std::string> Notes() const;

 private:
  bool Refused(const kube::Resource& resource, kube::Failure failure);

  kube::Client& client_;
  std::stop_token stop_;
  model::Snapshot snapshot_;
  std::vector<std::string> hidden_;  // Names of resources.
  std::string first_refusal_;
  size_t malformed_ = 0;
};

}  // namespace podstall::snapshot
