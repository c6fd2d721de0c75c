#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>
#include <set>

#include "base/error.h"
#include "inspector/feed.h"
#include "inspector/scope.h"
#include "state/key.h"

namespace podstall::inspector {

// A request to the API server failed.
class RequestError : public Error {
 public:
  using Error::Error;
};

// One round of lists, with the user's own rights. Of an object that is read twice, the first record stays.
// Each call throws RequestError for any failure but a missing right, or that of an optional kind.
class ListFeed : public Feed {
 public:
  // What a missing right leads to.
  enum class IfForbidden : uint8_t { kThrow, kNote, kGoOn };

  // `scope` is what the command is about.
  ListFeed(Cluster& cluster, Scope scope, std::stop_token stop = {})
      : Feed({}, &cluster), scope_(std::move(scope)), stop_(std::move(stop)) {}

  // These return false if the user lacks the right.
  bool Read(const Query& query, IfForbidden if_forbidden = IfForbidden::kNote);
  bool List(const watch::Selection& selection, IfForbidden if_forbidden = IfForbidden::kNote) {
    return Read({selection}, if_forbidden);
  }
  bool Get(const model::ObjectRef& object, IfForbidden if_forbidden = IfForbidden::kNote) {
    return Read({{object.kind, object.ns}, Query::Form::kGet, object.name}, if_forbidden);
  }

  // The scope's Pods, their owners, and the workload that it names. The user must be able to read Pods.
  void ListPods();
  // The same, and what any diagnosis of them needs. An Inspector fetches the rest.
  void ListForDiagnosis();
  // The Pods, their owners and Events.
  void ListForStartups();
  // Those kinds that ListPods leaves out, as they do not create Pods themselves. Their status is then no
  // newer than the ReplicaSets that it speaks of.
  void ListDeployments();
  // The custom resources that own what it has, and their owners.
  void ListOwners();
  // A sentence, if the user may read the scope's namespace and it does not exist.
  [[nodiscard]] std::optional<std::string> MissingNamespace();
  // Throws that as an Error.
  void RequireNamespace();

  bool Fetch(const watch::Selection& selection) override;
  bool FetchUnasked() override;
  [[nodiscard]] std::vector<std::string> Notes(bool has_items) const override;
  [[nodiscard]] std::string WhyForbidden(model::Kind kind) const override;

 private:
  void Add(std::optional<model::Object> object);
  [[nodiscard]] bool IsNarrow() const { return scope_.target && !scope_.ns.empty(); }
  void ListWithSiblings(const std::string& pod_name);
  bool ListSuggestions();
  bool FetchOwnedDeployments();
  void ListEvents();
  void ListNamed();
  // What to list for a custom kind. Empty if the cluster lacks it, or that has been tried.
  [[nodiscard]] std::optional<watch::Selection> Unlisted(std::string_view group, std::string_view name) const;
  void ListNodeClaims();
  void ListNodes();

  const Scope scope_;
  const std::stop_token stop_;
  absl::flat_hash_set<state::Key> known_;
  std::map<model::Kind, std::string> forbidden_;  // In the scope's namespace.
  std::vector<std::string> hidden_;               // Names of resources, for a note.
  std::set<std::string> unread_;                  // Notes on optional kinds.
  size_t malformed_ = 0;
  std::set<std::string> nodes_;  // Those that were asked for by name.
  size_t nodes_of_siblings_ = 0;
  bool asked_for_all_nodes_ = false;
  std::set<std::pair<model::Kind, std::string>> tried_;  // Whole lists that were tried, with the namespace.
  // Custom kinds should take no more requests than the rest, which has discovery and the version.
  int spare_requests_ = 2;
  std::set<std::pair<std::string, std::string>> deployments_;  // Those that FetchOwnedDeployments has sought.
};

}  // namespace podstall::inspector
