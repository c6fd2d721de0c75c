#include "inspector/log_book.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <numeric>

#include "inspector/log_tail.h"
#include "kube/sleep.h"

namespace podstall::inspector {
namespace {

constexpr size_t kLogsAtOnce = 16;
constexpr size_t kLogsWithText = 50;
// What a root that the first logs have led to still gets, after a node that hangs has used up the time.
constexpr Duration kLeastTimeForLogs = 500ms;

state::Key KeyOfRun(const kube::LogQuery& query) {
  return absl::HashOf(query.ns, query.pod, query.container, query.previous && !query.finished,
                      query.started.value_or(WallTime{}).time_since_epoch().count(),
                      query.finished.has_value());
}

kube::LogQuery QueryOf(const LogBook::Want& want) {
  return LogQueryFor(*want.pod, want.request.container, want.request.previous);
}

// The nodes take turns, so that one that hangs does not hold up the others' logs.
std::vector<size_t> InTurnsOfNodes(std::span<const LogBook::Want> wants) {
  absl::flat_hash_map<std::string, size_t> counts;
  std::vector<size_t> turns, order(wants.size());
  for (const auto& want : wants) turns.push_back(counts[want.pod->spec.node]++);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t index) { return turns[index]; });
  return order;
}

}  // namespace

std::vector<LogBook::SharedEntry> LogBook::FetchAll(std::span<const Want> wants, const Feed& feed,
                                                    const logs::Reader& reader, const LogOptions& options) {
  const auto began = std::chrono::steady_clock::now();
  const auto limit = std::max(options.time_limit - spent_, kLeastTimeForLogs);
  const kube::Deadline deadline(limit, options.stop);
  const auto fetch = [&](size_t place) {
    const auto& want = wants[place];
    auto query = QueryOf(want);
    const auto run = want.request.run;
    auto known = options.earlier != nullptr && query.finished ? options.earlier->Find(query) : nullptr;
    if (known && known->run == run && known->log.problem.empty()) return known;
    if (want.own) query.lines = options.lines;
    query.timeout = limit;
    auto log = feed.Log(*want.pod, query, deadline.token());
    auto reading = reader.Read(log.text, run);
    const bool has_text = by_run_.size() + place < kLogsWithText;
    if (!has_text) std::string().swap(log.text);
    return std::make_shared<const Entry>(Entry{std::move(log), run, std::move(reading), has_text});
  };

  const auto order = InTurnsOfNodes(wants);
  std::vector<SharedEntry> entries(wants.size());
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> workers;
  while (workers.size() < std::min(kLogsAtOnce, wants.size())) {
    workers.push_back(std::async(std::launch::async, [&] {
      for (size_t i = next++; i < order.size(); i = next++) entries[order[i]] = fetch(order[i]);
    }));
  }
  for (auto& worker : workers) worker.get();
  spent_ += std::chrono::ceil<Duration>(std::chrono::steady_clock::now() - began);
  return entries;
}

bool LogBook::Answer(std::vector<Want> wants, const Feed& feed, const logs::Reader& reader,
                     const LogOptions& options, engine::Engine& engine, WallTime now) {
  std::vector<Want> lacking;
  for (auto& want : wants) {
    const auto& request = want.request;
    alike_of_pod_[state::KeyOf(request.ns, request.pod)] = request.alike;
    const bool is_first = by_alike_.try_emplace(request.alike).second;
    if ((is_first || want.own) && fetched_.insert(request.own).second) lacking.push_back(std::move(want));
  }
  if (lacking.empty()) return false;

  const auto entries = FetchAll(lacking, feed, reader, options);
  for (size_t i = 0; i < entries.size(); ++i) {
    by_run_[KeyOfRun(QueryOf(lacking[i]))] = entries[i];
    auto& standing = by_alike_[lacking[i].request.alike];
    if (!standing || entries[i]->log.problem.empty()) standing = entries[i];
  }
  for (size_t i = 0; i < entries.size(); ++i) {
    const auto& request = lacking[i].request;
    if (!entries[i]->log.problem.empty() && by_alike_[request.alike]->log.problem.empty()) continue;
    answers_.emplace_back(request, entries[i]);
    engine.PutLog(request, entries[i]->reading, now);
  }
  return true;
}

void LogBook::Repeat(engine::Engine& engine, WallTime now) const {
  for (const auto& [request, entry] : answers_) engine.PutLog(request, entry->reading, now);
}

std::shared_ptr<const LogBook::Entry> LogBook::Find(const kube::LogQuery& query) const {
  const auto found = by_run_.find(KeyOfRun(query));
  return found == by_run_.end() ? nullptr : found->second;
}

std::string LogBook::ProblemOf(const std::string& ns, const std::string& pod) const {
  const auto alike = alike_of_pod_.find(state::KeyOf(ns, pod));
  const auto entry = alike == alike_of_pod_.end() ? nullptr : by_alike_.at(alike->second);
  return entry ? entry->log.problem : "";
}

}  // namespace podstall::inspector
