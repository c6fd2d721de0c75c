#include "ui/contact.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace podstall::ui {
namespace {

// A watch that has ended on time, or a spot check, holds the engine back for less.
constexpr Duration kLongestPause = 5s;
constexpr Duration kNoteEvery = 200ms;
constexpr Duration kWorthProbing = 2s;  // Of silence.

bool HasLapsed(const watch::WatchStatus& watch) {
  return watch.has_worked && watch.sync == state::SyncStatus::kBehind;
}

// `silence` is why the server is known not to answer, or "".
void DescribeWatches(std::span<const watch::WatchStatus> watches, MaybeTime current_at,
                     const std::string& silence, Status& status) {
  const kube::Failure* failure = nullptr;  // Of Pods, if they have one.
  bool may_read_pods = false;
  for (const auto& watch : watches) {
    const bool of_pods = watch.selection.kind == model::Kind::kPod;
    const bool refused = watch.sync == state::SyncStatus::kForbidden;
    const bool rejected = watch.failure && watch.failure->status == 401;
    may_read_pods = may_read_pods || (of_pods && !refused && !rejected);
    if (!watch.failure || IsCustom(watch.selection.kind)) continue;
    // The engine goes on with the other namespaces and kinds, but the page must not pass for the whole.
    if (of_pods ? !refused : HasLapsed(watch)) current_at = std::min(current_at, watch.failing_since);
    if (of_pods && !refused) failure = &*watch.failure;
    if (refused && (watch.failure->forbidden() || watch.failure->not_found()))
      status.missing.push_back(
          {watch.selection.Resource().Name(), watch.selection.ns, watch.failure->message});
    if (failure == nullptr && (of_pods || !refused)) failure = &*watch.failure;
  }
  if (may_read_pods && current_at && status.at - *current_at < kLongestPause) {
    status.state = "live";
    return;
  }
  status.state = !may_read_pods ? "denied" : current_at ? "outOfContact" : "loading";
  status.since = current_at;
  if (may_read_pods && !silence.empty()) {
    status.problem = silence;
  } else if (failure != nullptr) {
    status.problem = failure->message;
  } else if (current_at) {
    status.problem = "The watches have not caught up with the API server.";
  }
}

}  // namespace

void Contact::Note(const controller::Turn& turn) {
  const std::lock_guard lock(mutex_);
  current_at_ = turn.current_at;
  if (turn.current_at == turn.now && std::chrono::abs(turn.now - noted_at_) < kNoteEvery) return;
  noted_at_ = turn.now;
  watches_ = turn.watches.statuses();
  heard_at_ = std::min(turn.now, std::max(heard_at_, turn.watches.LastHeard()));
  // The outage may end while nobody reads.
  if (turn.current_at == turn.now && turn.everywhere && heard_at_ > lost_at_ &&
      std::ranges::none_of(watches_, HasLapsed))
    lost_at_.reset();
}

std::string Contact::Probe() {
  const auto response = client_.Send(
      {.path = "/version", .timeout = kProbeTimeout, .keeps_timeout = true, .repeats = false}, stop_);
  // A refusal is an answer too, and a failure of the server's own is how a proxy tells that it is gone.
  if (response.status == 0)
    return fmt::format("The API server does not answer ({}).", Printable(response.error));
  if (response.status >= 500) return fmt::format("The API server answers with status {}.", response.status);
  const std::lock_guard lock(mutex_);
  heard_at_ = Now();
  return "";
}

std::string Contact::ProbeIfQuiet() {
  if (const std::lock_guard lock(mutex_); !current_at_ || Now() - heard_at_ < kWorthProbing) return "";
  const auto silence = probes_.Get("", [this] { return Probe(); });
  return silence ? *silence : "The API server does not answer.";
}

void Contact::Describe(Status& status) {
  const auto silence = ProbeIfQuiet();
  const std::lock_guard lock(mutex_);
  status.at = Now();
  status.state = "loading";
  if (watches_.empty()) return;
  DescribeWatches(watches_, silence.empty() ? current_at_ : std::min(current_at_, MaybeTime{heard_at_}),
                  silence, status);
  if (status.state == "live") lost_at_.reset();
  if (!status.since) return;
  // A server that answers again is not yet contact regained.
  lost_at_ = std::min(lost_at_.value_or(heard_at_), *status.since);
  status.since = lost_at_;
}

bool Contact::HasLapse() {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(watches_, HasLapsed);
}

bool HasLostCustomKind(const controller::Turn& turn) {
  return std::ranges::any_of(turn.watches.statuses(), [&](const watch::WatchStatus& watch) {
    return IsCustom(watch.selection.kind) && HasLapsed(watch) &&
           turn.now - watch.failing_since.value_or(turn.now) >= kLongestPause;
  });
}

}  // namespace podstall::ui
