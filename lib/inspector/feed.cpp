#include "inspector/feed.h"

#include <fmt/core.h>

#include "base/text.h"
#include "files/failures.h"
#include "inspector/details.h"
#include "model/redaction.h"

namespace podstall::inspector {

std::optional<LogTail> Feed::Log(const Item& item) const {
  return cluster_ == nullptr ? std::nullopt : FetchLog(*cluster_, item);
}

FileFeed::FileFeed(files::Saved saved, MaybeTime at) : saved_(std::move(saved)) {
  snapshot_ = std::exchange(saved_.snapshot, {});
  // A manifest has never met a cluster.
  snapshot_.pods.EraseUnhealthy([](const model::Pod& pod) { return pod.status == model::PodStatus{}; });
  const auto moment = ChooseTime(saved_, Now());
  at_ = at.value_or(moment.at);
  if (!at && (saved_.newest || saved_.future)) saved_.notes.insert(saved_.notes.begin(), moment.note);
}

std::optional<LogTail> FileFeed::Log(const Item& item) const {
  const auto& report = item.report;
  const auto log = saved_.logs.find(files::LogKey(report.ns, report.name, report.finding.container));
  if (!item.pod || !report.finding.has_log || log == saved_.logs.end()) return std::nullopt;
  return LogTail{.container = report.finding.container,
                 .lines = LastLines(log->second, SecretsOf(*item.pod))};
}

std::vector<std::string> FileFeed::Notes(bool has_items) const {
  std::vector<std::string> missing;
  if (snapshot_.pods.empty() && !has_items) {
    missing.emplace_back("Pods from a cluster");
  } else {
    if (!snapshot_.complete.contains({model::Kind::kEvent, ""})) missing.emplace_back("Events");
    if (snapshot_.nodes.empty()) missing.emplace_back("Nodes");
  }
  auto notes = saved_.notes;
  if (missing.empty()) return notes;
  notes.push_back(fmt::format(
      "The input holds no {}, so a stall or its cause may go unseen. To save all that is needed: {}",
      Join(missing, " and no "), files::SaveCommand()));
  return notes;
}

}  // namespace podstall::inspector
