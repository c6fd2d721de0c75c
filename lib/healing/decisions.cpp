#include "healing/decisions.h"

#include <nlohmann/json.hpp>
#include <tuple>

#include "base/fairness.h"
#include "base/hash.h"
#include "base/text.h"

namespace podstall::healing {
namespace {

using nlohmann::json;

constexpr std::string_view kKeyPrefix = "v1.";

// A younger decision is not given up for another of its namespace. Two workloads could otherwise
// take turns at failing, displacing each other's decision and being replaced.
constexpr Duration kProtectedFor = 1h;

// The CronJob controller names each Job after the minute that it is due, counted from 1970.
std::optional<std::string> CronJobOf(const std::string& job) {
  constexpr size_t kDigits = 8;  // From 1989 to 2160.
  const auto dash = job.find_last_not_of("0123456789");
  if (dash == std::string::npos || job[dash] != '-' || job.size() - dash - 1 != kDigits) return std::nullopt;
  return job.substr(0, dash);
}

Decision ReadEntry(std::string_view key, std::string_view value) {
  key.remove_prefix(kKeyPrefix.size());
  Decision decision{.subject = {.ns = std::string(key.substr(0, key.find('.')))}};
  try {
    const auto object = json::parse(value);
    const auto text = [&](const char* name) { return object.at(name).get<std::string>(); };
    decision.subject.workload = {text("workloadKind"), text("workload")};
    decision.subject.container = text("container");
    decision.subject.revision = text("revision");
    decision.reason = text("reason");
    decision.time = ParseTime(text("time")).value_or(WallTime{});
  } catch (const json::exception&) {
    decision.reason = "unreadable";  // Edited by hand. Its key still holds the container.
  }
  return decision;
}

auto ContainerOf(const Subject& subject) {
  return std::tie(subject.ns, subject.workload.kind, subject.workload.name, subject.container);
}

}  // namespace

model::WorkloadName WorkloadAtAdmission(const model::Meta& pod) {
  auto workload = model::ApparentWorkload(pod);
  if (workload.kind == "Pod" && !pod.generate_name.empty()) workload.name = pod.generate_name;
  if (workload.kind != "Job") return workload;
  const auto cron_job = CronJobOf(workload.name);
  return cron_job ? model::WorkloadName{"CronJob", *cron_job} : workload;
}

std::string Subject::Key() const {
  return fmt::format("{}{}.{}", kKeyPrefix, ns,
                     StableHash({workload.kind, workload.name, container, revision}));
}

std::string Decision::Value() const {
  // The API server does not bound the kind and name in an owner reference. These are its usual limits.
  constexpr size_t kLabelBytes = 63;
  constexpr size_t kNameBytes = 253;
  return json{{"workloadKind", Printable(subject.workload.kind, kLabelBytes)},
              {"workload", Printable(subject.workload.name, kNameBytes)},
              {"container", Printable(subject.container, kLabelBytes)},
              {"revision", subject.revision},
              {"reason", reason},
              {"time", FormatTime(time)}}
      .dump();
}

Decisions::Decisions(const model::StringMap& data) {
  for (const auto& [key, value] : data) {
    if (key.starts_with(kKeyPrefix)) by_key_.emplace(key, ReadEntry(key, value));
  }
}

const Decision* Decisions::Find(const Subject& subject) const {
  const auto entry = by_key_.find(subject.Key());
  return entry == by_key_.end() ? nullptr : &entry->second;
}

bool Decisions::Add(const Decision& decision, Edits& edits) {
  const auto key = decision.subject.Key();
  if (by_key_.contains(key)) return false;
  if (by_key_.size() >= kMaxDecisions) {
    const auto expendable = Expendable(decision);
    if (!expendable) return false;
    edits[*expendable] = std::nullopt;
    by_key_.erase(*expendable);
  }
  by_key_.emplace(key, decision);
  edits[key] = decision.Value();
  return true;
}

std::optional<std::string> Decisions::Expendable(const Decision& newcomer) const {
  using Aged = std::pair<Duration, std::string>;  // With its key.
  Shares<std::string, Aged> shares;
  std::map<decltype(ContainerOf(newcomer.subject)), WallTime> newest{
      {ContainerOf(newcomer.subject), newcomer.time}};
  for (const auto& [key, decision] : by_key_) {
    shares.insert(decision.subject.ns, {newcomer.time - decision.time, key});
    auto& time = newest[ContainerOf(decision.subject)];
    time = std::max(time, decision.time);
  }

  std::optional<Aged> superseded, of_peer;
  for (const auto& [key, decision] : by_key_) {
    const std::optional aged = Aged{newcomer.time - decision.time, key};
    if (aged->first < kProtectedFor) continue;
    if (decision.time < newest[ContainerOf(decision.subject)]) superseded = std::max(superseded, aged);
    if (shares.CountOf(decision.subject.ns) >= shares.CountOf(newcomer.subject.ns))
      of_peer = std::max(of_peer, aged);
  }
  for (const auto& choice : {superseded, shares.ToEvictFor(newcomer.subject.ns), of_peer}) {
    if (choice) return choice->second;
  }
  return std::nullopt;
}

}  // namespace podstall::healing
