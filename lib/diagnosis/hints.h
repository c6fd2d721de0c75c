#pragma once

#include "base/near_miss.h"
#include "diagnosis/finding.h"
#include "diagnosis/position.h"

// What other objects add to a finding, whatever rule made it.
namespace podstall::diagnosis {

// The name of an object that is close to one which is missing, or "". It is also "" if that has been created
// since.
template <class Record>
[[nodiscard]] std::string CloseName(const state::ClusterView& view, std::string_view ns,
                                    std::string_view absent, model::Kind kind = model::kKindOf<Record>) {
  const auto by_name = [](const state::Listing<state::Stored<Record>>& listing) {
    std::vector<std::string_view> all;
    all.reserve(listing.items.size());
    for (const auto& item : listing.items) all.push_back(item.name);
    return NameIndex(all);
  };
  const auto names = view.Index<Record>(ns, by_name, kind)->Candidates(absent);
  view.CountListed(names.size());
  return std::ranges::count(names, absent) > 0 ? "" : NearMiss(absent, names).value_or("");
}

// Where a Secret, ConfigMap, key or service account is missing and one of a close name exists, says so. The
// finding is a finished one, and stays so.
void AddNearMiss(const state::ClusterView& view, std::string_view ns, Finding& finding);

// The same for a Pod's raw finding, with its pull secrets, and whether its StatefulSet has a newer template
// that it keeps out.
void AddHints(const PodInput& c, Finding& finding);

}  // namespace podstall::diagnosis
