#include "webhook/attempts.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace podstall::webhook {
namespace {

using nlohmann::json;

// Whether a rule of a podFailurePolicy could make an init container's failure, or an eviction, final.
bool MayGiveUp(const json& rule, const model::Pod& pod) {
  if (OneOf(rule.value("action", ""), {"Ignore", "Count"})) return false;
  const auto about = rule.value("/onExitCodes/containerName"_json_pointer, "");
  return std::ranges::count(pod.spec.containers, about, &model::Container::name) == 0;
}

// All the Pods that run side by side are lowered alike, so all may fail before any is healed.
bool HasRetriesLeft(const json& job) {
  const auto number = [&](const char* path, int64_t absent = 0) {
    return job.value(json::json_pointer(path), absent);
  };
  const auto uncounted = job.value("/status/uncountedTerminatedPods/failed"_json_pointer, json::array());
  const int64_t failed = number("/status/failed") + std::ssize(uncounted);
  const int64_t parallelism = number("/spec/parallelism", 1);
  const int64_t wanted = std::min(parallelism, number("/spec/completions", parallelism));
  // The status may still count the Pod that this one replaces as active.
  return failed + std::max(wanted, number("/status/active") + 1) <= number("/spec/backoffLimit");
}

bool IndexHasRetriesLeft(const json& spec, const json& pod) {
  if (!spec.contains("backoffLimitPerIndex")) return true;
  const auto count =
      pod.value("/metadata/annotations/batch.kubernetes.io~1job-index-failure-count"_json_pointer, "");
  int64_t failed = 0;
  return absl::SimpleAtoi(count, &failed) && failed < spec.at("backoffLimitPerIndex").get<int64_t>();
}

}  // namespace

const model::Owner* JobOf(const model::Meta& pod) {
  const auto* owner = pod.Controller();
  return owner != nullptr && owner->api_version == "batch/v1" && owner->kind == "Job" ? owner : nullptr;
}

bool GetsAnotherAttempt(const model::Pod& pod, const json& whole_pod, const json& job) {
  const auto* owner = JobOf(pod.meta);
  // Nothing tells whether a workflow engine or a person would run a Pod again.
  if (owner == nullptr) return !OneOf(pod.spec.restart_policy, {"Never", "OnFailure"});
  // With OnFailure, a Job uses up its retries in the one Pod, whose requests are fixed.
  if (pod.spec.restart_policy != "Never") return false;
  if (!job.is_object() || job.value("/metadata/uid"_json_pointer, "") != owner->uid) return false;
  const auto& spec = job.at("spec");
  const auto rules = spec.value("/podFailurePolicy/rules"_json_pointer, json::array());
  return !spec.contains("activeDeadlineSeconds") && HasRetriesLeft(job) &&
         IndexHasRetriesLeft(spec, whole_pod) &&
         std::none_of(rules.begin(), rules.end(), [&](const json& rule) { return MayGiveUp(rule, pod); });
}

}  // namespace podstall::webhook
