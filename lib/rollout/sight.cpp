#include "rollout/sight.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace podstall::rollout {
namespace {

std::string WhyNothing(const Release& release, const Deeds* deeds, const std::string& server) {
  if (auto why = deeds != nullptr ? deeds->WhyNothing() : ""; !why.empty()) return why;
  std::vector<std::string> places;
  for (const auto& ns : release.namespaces)
    places.push_back(ns.empty() ? "any namespace" : "namespace " + ns);
  const auto* labelled = release.selector == model::Selector{} ? "" : " with those labels";
  if (!release.named.empty()) return "none of the files' workloads is in the cluster";
  if (places.empty()) return fmt::format("the files name no {}{}", RollingKindsText(), labelled);
  const auto where = fmt::format("{} in {} of {}", labelled, Join(places, " or "), Printable(server));
  return deeds != nullptr ? fmt::format("{} created or changed no workload{}",
                                        Process{.argv = release.command}.Program(), where)
                          : "there is no workload" + where;
}

}  // namespace

void RequireSight(const WaitOptions& options, const std::list<Follower>& followers, const Deeds* deeds,
                  Shared& shared) {
  const bool nothing = std::ranges::count(followers, Standing::kRolledOut, &Follower::standing) == 0;
  std::vector<std::string> reasons;
  for (const auto& unseen : deeds != nullptr ? deeds->Elsewhere() : std::vector<Deeds::Unseen>{}) {
    if (nothing || unseen.certain) {
      if (std::ranges::count(reasons, unseen.sentence) == 0) reasons.push_back(unseen.sentence);
    } else {
      shared.narrator.Warn(unseen.sentence + ".");
    }
  }
  if (nothing && reasons.empty()) {
    reasons.push_back(followers.empty() ? WhyNothing(options.release, deeds, shared.client.server())
                                        : "every workload was deleted before it had rolled out");
  }
  if (reasons.empty()) return;
  const auto sentence = fmt::format("{}: {}.", nothing ? "Nothing was followed" : "Not all was followed",
                                    Join(reasons, ". Also, "));
  if (!options.allow_empty) throw Error(sentence + " To pass all the same, give --allow-empty.");
  shared.narrator.Warn(sentence);
}

}  // namespace podstall::rollout
