#include "ui/live_source.h"

#include <fmt/core.h>

#include "base/memory.h"
#include "inspector/details.h"
#include "report/json.h"

namespace podstall::ui {
namespace {

using controller::Turn;

constexpr Duration kLongestFollowing = 8s;
constexpr Duration kWaitForLogs = 2s;
constexpr size_t kLogsWorthWaiting = 20;  // No more are read in that time.
constexpr size_t kPodsAtOnce = 256;
constexpr std::ptrdiff_t kRowsBetweenReturns = 2048;
// So that the text is not copied as it grows. What is not written takes no memory.
constexpr size_t kRoomForItem = 4096;

template <class Value>
std::shared_ptr<const Value> Required(std::shared_ptr<const Value> value) {
  if (!value) throw LiveSource::Unanswered();
  return value;
}

bool IsStarting(const watch::WatchStatus& watch) {
  return watch.sync == state::SyncStatus::kBehind && !watch.has_worked && !watch.failure;
}

}  // namespace

LiveSource::LiveSource(controller::Controller& controller, kube::Client& client, const config::Config& config,
                       Options options)
    : controller_(controller),
      client_(client),
      options_(std::move(options)),
      namespaces_(config.watch_namespaces),
      selector_(config.selector),
      only_ns_(options_.in_cluster ? "" : config.WatchedNamespaces().front()),
      raise_(config.init_requests.raise),
      inspections_(client, config, options_.in_cluster, closed_.get_token()) {}

void LiveSource::OnTurn(const Turn& turn) {
  contact_.Note(turn);
  std::unique_lock lock(mutex_);
  if (!options_.in_cluster) {
    starting_watches_ = std::ranges::any_of(turn.watches.statuses(), IsStarting);
    reading_logs_ = turn.reading_logs;
    arrived_.notify_all();
  }
  if (turn.current_at == turn.now && overhead_.IsDue(turn.now)) {
    std::map<std::string, sizing::Amount> sums;
    for (const auto& workload : turn.engine.Workloads({}).workloads) {
      if (only_ns_.empty() || workload.ns == only_ns_) sums[workload.ns] += OverheadOf(workload.counts);
    }
    overhead_.Add(turn.now, sums);
  }
  const auto questions = std::exchange(questions_, {});
  Question long_question;
  if (!in_long_question_ && !long_questions_.empty()) {
    long_question = std::move(long_questions_.front());
    long_questions_.pop_front();
  }
  lock.unlock();
  for (const auto& question : questions) question(turn);
  if (!long_question) return;
  in_long_question_ = true;
  long_question(turn);
  in_long_question_ = false;
  controller_.Wake();  // For the next such, and for what has come due.
}

void LiveSource::Close() {
  const std::lock_guard lock(mutex_);
  closed_.request_stop();
  questions_.clear();
  long_questions_.clear();
  arrived_.notify_all();
}

void LiveSource::AwaitEnd(const bool& awaited, std::chrono::steady_clock::time_point give_up) {
  std::unique_lock lock(mutex_);
  arrived_.wait_until(lock, give_up, [&] { return !awaited || closed_.stop_requested(); });
}

Status LiveSource::Describe() {
  Status status{.source = options_.in_cluster ? "controller" : "cluster",
                .name = options_.in_cluster ? "" : client_.server(),
                .namespaces = namespaces_,
                .selector = selector_};
  contact_.Describe(status);
  return status;
}

std::optional<std::string> LiveSource::MissingNamespace(const std::string& ns) {
  return *Required(missing_namespaces_.Get(ns, [this, ns]() -> std::optional<std::string> {
    try {
      inspector::LiveCluster cluster(client_, /*only_lists=*/options_.in_cluster);
      return inspector::ListFeed(cluster, {ns}, closed_.get_token()).MissingNamespace();
    } catch (const Error&) {
      return std::nullopt;  // The status tells of a server that fails.
    }
  }));
}

bool LiveSource::Watch(const Turn& turn, const watch::Selection& selection) const {
  const auto covers = [&](const watch::WatchStatus& running) {
    return running.selection.kind == selection.kind &&
           (running.selection.ns.empty() || running.selection.ns == selection.ns);
  };
  // No API serves other engines' policies as one kind, and the page of one namespace does not watch all.
  if (selection.kind == model::Kind::kOtherPolicy || !selection.IsComplete() ||
      (selection.ns.empty() && Info(selection.kind).namespaced && !only_ns_.empty()) ||
      std::ranges::any_of(turn.watches.statuses(), covers))
    return false;
  turn.watches.Add(selection);
  return true;
}

std::optional<LiveSource::Listed> LiveSource::ListNow(const Turn& turn, engine::Filter filter,
                                                      bool may_wait) {
  const bool follows = may_wait && !options_.in_cluster;
  if (follows && std::ranges::any_of(turn.watches.statuses(), IsStarting)) return std::nullopt;

  // Without contact, time passes for no Pod.
  Listed listed{{.at = turn.current_at.value()}};
  filter.last_known = filter.last_known || !HasLostCustomKind(turn);
  filter.pause = turn.catch_up;
  std::vector<state::LogRequest> logs;
  const auto watch = [&](const watch::Selection& selection) { return Watch(turn, selection); };
  auto answer = follows ? rules_questions_.List(turn.engine, filter, listed.overview.at, watch, &logs)
                        : turn.engine.List(filter, listed.overview.at);
  if (!answer) return std::nullopt;
  turn.refresh_logs(logs);
  auto& reports = *answer;
  listed.overview.workloads = FiguresByWorkload(turn.engine.Workloads(reports), only_ns_);
  listed.overview.pods = turn.engine.CountPods(only_ns_);
  listed.overview.rows.reserve(reports.size());
  for (auto& report : reports) {
    turn.catch_up();
    if (turn.reading_logs && report.stalled && report.finding.awaits_log)
      listed.await_logs.insert(WorkloadId::Of(report));
    if (auto pod = filter.summarize ? turn.engine.PodOf(report) : nullptr)
      listed.pods.emplace(report.uid, pod);
    const size_t pods = listed.overview.FiguresOf(WorkloadId::Of(report)).pods;
    listed.overview.rows.push_back({.report = std::move(report), .workload_pods = pods});
    if (options_.in_cluster) listed.overview.rows.back().DropUntrusted();
  }
  return listed;
}

LiveSource::Listed LiveSource::List(bool summarize) {
  const bool live = Describe().state == "live";
  const engine::Filter filter{.ns = only_ns_, .summarize = summarize, .last_known = !live};
  const auto give_up = std::chrono::steady_clock::now() + kLongestFollowing;
  for (;; AwaitEnd(starting_watches_, give_up)) {
    const bool may_wait = live && std::chrono::steady_clock::now() < give_up;
    auto listed = Ask<std::optional<Listed>>(
        [=, this](const Turn& turn) { return ListNow(turn, filter, may_wait); }, /*is_long=*/true);
    if (!listed) continue;
    AddMends(listed->overview.rows, live);
    AddFailedJobs(listed->overview.rows);
    inspector::Sort(listed->overview.rows);
    return *std::move(listed);
  }
}

void LiveSource::AddMends(std::span<inspector::Item> rows, bool live) {
  std::vector<engine::Report> refused;
  std::string key;  // A refusal with other figures is looked into anew.
  for (const auto& row : rows) {
    const auto& report = row.report;
    // The controller has no right to read what else may refuse a Pod.
    if (!inspector::IsRefused(report) ||
        (options_.in_cluster && report.finding.cause != diagnosis::Cause::kQuotaExceeded))
      continue;
    key += report.uid + report.finding.message;
    refused.push_back(report);
  }
  if (refused.empty()) return;
  const auto find = [this, refused] { return inspector::FindMends(refused, cluster_, closed_.get_token()); };
  const auto found = live ? new_mends_.Get(key, find) : nullptr;
  const bool believed = found && !contact_.HasLapse();  // What cannot be read looks unchanged.
  const std::lock_guard lock(mutex_);
  if (believed) mends_ = {key, *found};
  if (!live || key == mends_.first) inspector::AddMends(rows, mends_.second);
}

std::vector<model::SharedPod> LiveSource::PodsOf(std::span<const inspector::Item> items) {
  using Pods = std::vector<model::SharedPod>;
  std::vector<engine::Report> asked;
  asked.reserve(items.size());
  for (const auto& item : items)
    asked.push_back({.kind = item.report.kind, .ns = item.report.ns, .uid = item.report.uid});
  return Ask<Pods>([asked = std::move(asked)](const Turn& turn) {
    Pods pods;
    pods.reserve(asked.size());
    for (const auto& report : asked) pods.push_back(turn.engine.PodOf(report));
    return pods;
  });
}

std::shared_ptr<const Overview> LiveSource::CurrentOverview() {
  return Required(boards_.Get("", [this] {
    auto [overview, pods, await_logs] = List(/*summarize=*/true);
    overview.rows = MergeAlike(std::move(overview.rows));
    for (auto& row : overview.rows) {
      const auto pod = pods.find(row.report.uid);
      if (pod != pods.end()) row.SetPod(pod->second);
      row.pod.reset();  // A overview of whole Pods would be large.
    }
    return std::move(overview);
  }));
}

std::string LiveSource::Stalls(const std::string& ns) {
  const std::lock_guard lock(stalls_mutex_);
  auto listed = List(/*summarize=*/false);
  // The page asks again, but a script asks once, and should get the reasons that explain would give.
  if (!listed.await_logs.empty() && listed.await_logs.size() <= kLogsWorthWaiting && !options_.in_cluster) {
    AwaitEnd(reading_logs_, std::chrono::steady_clock::now() + kWaitForLogs);
    listed = List(/*summarize=*/false);
  }
  auto& overview = listed.overview;
  std::erase_if(overview.rows,
                [&](const inspector::Item& item) { return !ns.empty() && item.report.ns != ns; });
  std::vector<std::string> notes;
  const auto status = Describe();
  if (status.state != "live") notes.push_back("This is out of date: " + status.problem);
  for (const auto& missing : status.missing) notes.push_back(missing.message);

  // A few Pods are unpacked at a time.
  const std::span rows(overview.rows);
  std::vector<model::SharedPod> pods;
  size_t first = 0;
  const auto find_pod = [&](const inspector::Item& item) {
    const auto place = static_cast<size_t>(&item - rows.data());
    if (place < first || place >= first + pods.size()) {
      first = place;
      pods = PodsOf(rows.subspan(first, std::min(kPodsAtOnce, rows.size() - first)));
    }
    return pods[place - first];
  };
  if (!options_.in_cluster && status.state == "live") {
    const auto unseen =
        inspector::AddChanges(overview.rows, {&cluster_, nullptr, find_pod}, overview.at, options_.values);
    notes.insert(notes.end(), unseen.begin(), unseen.end());
  }

  report::ItemLines lines;
  std::string text;
  text.reserve(rows.size() * kRoomForItem);
  for (auto& row : rows) {
    if ((&row - rows.data()) % kRowsBetweenReturns == 0) ReturnFreedMemory();
    auto pod = find_pod(row);
    auto item = std::move(row);
    if (!item.failed) item.SetPod(std::move(pod));
    if (!item.pod && item.report.kind == "Pod") continue;
    lines.Add(item);
    text += lines.Take();
  }
  text += std::move(lines).Finish({{"at", FormatTime(overview.at)}, {"notes", notes}});
  return text;
}

std::shared_ptr<const std::vector<revisions::WorkloadStartup>> LiveSource::Startups() {
  using Startups = std::vector<revisions::WorkloadStartup>;
  return Required(startups_.Get("", [this] {
    auto startups = Ask<Startups>([this](const Turn& turn) { return turn.engine.Startups(only_ns_); });
    std::ranges::sort(startups, {}, [](const revisions::WorkloadStartup& workload) {
      return std::tie(workload.ns, workload.name.kind, workload.name.name);
    });
    Rank(startups);
    return startups;
  }));
}

OverheadSeries LiveSource::PastOverhead(const std::string& ns) {
  const std::lock_guard lock(mutex_);
  return overhead_.Series(ns);
}

}  // namespace podstall::ui
