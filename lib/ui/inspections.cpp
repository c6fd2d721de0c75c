#include "ui/inspections.h"

#include <fmt/core.h>

#include <algorithm>

#include "inspector/list_feed.h"
#include "inspector/target.h"
#include "ui/detail.h"

namespace podstall::ui {
namespace {

// The controller's account may have rights beyond what it watches, and its page must not use them.
class WatchedPart : public inspector::LiveCluster {
 public:
  WatchedPart(kube::Client& client, config::Config config)
      : LiveCluster(client, /*only_lists=*/true), config_(std::move(config)) {}

  std::optional<kube::Failure> Read(const inspector::Query& query, const Add& add,
                                    const std::stop_token& stop) override {
    auto narrowed = query;
    auto& selection = narrowed.selection;
    const bool selects = selection.kind == model::Kind::kPod && !config_.selector.empty();
    // A part of a namespace's Pods must not pass for all of them.
    const bool misleads = selects && selection.IsComplete() && query.form == inspector::Query::Form::kList;
    if (misleads || !IsWatched(selection))
      return kube::Failure{"list", 403,
                           fmt::format("podstall does not watch these {}", Info(selection.kind).plural)};
    if (selects) selection.label_selector += (selection.label_selector.empty() ? "" : ",") + config_.selector;
    return LiveCluster::Read(narrowed, add, stop);
  }

 private:
  [[nodiscard]] bool IsWatched(const watch::Selection& selection) const {
    const auto& info = Info(selection.kind);
    const auto& namespaces = config_.watch_namespaces;
    if (info.namespaced && !namespaces.empty() && std::ranges::count(namespaces, selection.ns) == 0)
      return false;
    return info.kind == model::Kind::kPod || config_.Watches(info) ||
           std::ranges::count(config_.policy.custom_resources, info.kind, &custom::Row::kind) > 0;
  }

  const config::Config config_;
};

}  // namespace

Inspections::Inspections(kube::Client& client, const config::Config& config, bool in_cluster,
                         std::stop_token stop)
    : in_cluster_(in_cluster),
      selector_(in_cluster ? config.selector : ""),
      stop_(std::move(stop)),
      cluster_(in_cluster ? std::make_unique<WatchedPart>(client, config)
                          : std::make_unique<inspector::LiveCluster>(client)) {}

void Inspections::Run(const WorkloadId& id, engine::Policy policy, size_t log_lines, const Use& use) {
  const auto turn = in_cluster_ ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
  auto scope = ScopeOf(id, [this](const inspector::Scope& typed) {
    if (!model::ParseKind(typed.target.value().kind)) cluster_->Rediscover();  // It may be new.
    return Resolve(typed, *cluster_);
  });
  if (in_cluster_ && scope.ns.empty())  // That would take every Pod of the cluster.
    throw Refusal(403, fmt::format("{} holds up nothing that is watched", scope.target.value().Text()));
  scope.selector = selector_;
  policy.reads_logs = policy.for_user = !in_cluster_;
  const auto now = Now();
  try {
    const auto feed = std::make_shared<inspector::ListFeed>(*cluster_, scope, stop_);
    feed->ListForDiagnosis();
    use({feed,
         scope,
         std::move(policy),
         now,
         {.shows_first = true, .lines = std::max(log_lines, kube::kLogTailLines), .stop = stop_}});
  } catch (const Refusal&) {
    throw;
  } catch (const inspector::RequestError& error) {
    throw Refusal(503, error.what());
  } catch (const Error& error) {  // Its namespace is not there.
    throw Refusal(404, error.what());
  }
}

}  // namespace podstall::ui
