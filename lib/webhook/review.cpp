#include "webhook/review.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "model/decode.h"
#include "webhook/attempts.h"
#include "webhook/mutation.h"

namespace podstall::webhook {
namespace {

using nlohmann::json;

constexpr std::string_view kApiVersion = "admission.k8s.io/v1";

// A parsed value takes up to 300 times the bytes of its text, so the body's size alone is no bound.
// A Pod with 3,000 environment variables stays below both.
constexpr size_t kMaxValues = 50'000;
constexpr size_t kMaxDepth = 100;

void CheckSize(std::string_view body) {
  size_t values = 0;
  size_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < body.size(); ++i) {
    const char c = body[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++i;
    } else if (c == '{' || c == '[' || c == ',') {
      if (c != ',' && ++depth > kMaxDepth)
        throw Error(fmt::format("it nests more than {} levels", kMaxDepth));
      if (++values > kMaxValues) throw Error(fmt::format("it holds more than {} values", kMaxValues));
    } else if ((c == '}' || c == ']') && depth > 0) {
      --depth;
    }
  }
}

// The string under `name`, or "".
std::string_view Text(const json& object, const char* name) {
  const auto value = object.find(name);
  return value != object.end() && value->is_string() ? value->get_ref<const std::string&>()
                                                     : std::string_view{};
}

// Throws Error unless `body` is a review that can be answered.
json ReadRequest(std::string_view body) {
  CheckSize(body);
  json review;
  try {
    review = json::parse(body);
  } catch (const json::parse_error& error) {
    throw Error(fmt::format("it is not JSON from byte {} on", error.byte));
  } catch (const json::out_of_range&) {
    throw Error("it holds a number that is out of range");
  }
  if (Text(review, "kind") != "AdmissionReview" || Text(review, "apiVersion") != kApiVersion) {
    throw Error(fmt::format("it is not an AdmissionReview of {}", kApiVersion));
  }
  if (Text(review["request"], "uid").empty()) throw Error("it has no request.uid");
  return std::move(review["request"]);
}

bool CreatesPod(const json& request) {
  const auto kind = request.find("kind");
  return Text(request, "operation") == "CREATE" && Text(request, "subResource").empty() &&
         kind != request.end() && Text(*kind, "group").empty() && Text(*kind, "kind") == "Pod";
}

// Sets the patch, if there is one, and the remark.
ReviewResult Judge(const json& request, const ReviewContext& context, json& patch, std::string& remark) {
  if (!CreatesPod(request)) return ReviewResult::kSkipped;
  const auto& object = request.at("object");
  auto pod = model::FromJson<model::Pod>(object);
  pod.meta.ns = Text(request, "namespace");  // The object's own may be empty still.
  if (pod.meta.ns.empty() || !context.Applies(pod.meta)) return ReviewResult::kSkipped;

  const auto rules = context.LimitRules(pod.meta.ns);
  const auto decisions = context.Decisions();
  if (!rules || !decisions) return ReviewResult::kNotReady;

  const auto mutation = Mutate(pod, *rules, *decisions, context.MayRaise());
  patch = JsonPatch(mutation, object);
  if (patch.empty()) return ReviewResult::kUnchanged;
  const auto* job = JobOf(pod.meta);
  if (!GetsAnotherAttempt(pod, object, job != nullptr ? context.Job(pod.meta.ns, job->name) : json()))
    return ReviewResult::kSkipped;
  const auto workload = healing::WorkloadAtAdmission(pod.meta);
  remark =
      fmt::format("a Pod of {} {}/{}: {}", workload.kind, pod.meta.ns, workload.name, mutation.annotation);
  return ReviewResult::kChanged;
}

}  // namespace

Answer Review(std::string_view body, const ReviewContext& context, bool dry_run) {
  json request;
  try {
    request = ReadRequest(body);
  } catch (const Error& error) {
    return {ReviewResult::kRefused, fmt::format("cannot review this request: {}\n", error.what()),
            error.what()};
  }

  Answer answer;
  json patch;
  try {
    answer.outcome = Judge(request, context, patch, answer.remark);
  } catch (const std::exception& error) {
    answer = {.outcome = ReviewResult::kError, .remark = error.what()};
  }
  if (dry_run && answer.outcome == ReviewResult::kChanged) answer.outcome = ReviewResult::kDryRun;

  json response{{"uid", Text(request, "uid")}, {"allowed", true}};
  if (answer.outcome == ReviewResult::kChanged) {
    response["patchType"] = "JSONPatch";
    response["patch"] = absl::Base64Escape(patch.dump());
  }
  answer.body = json{{"apiVersion", kApiVersion}, {"kind", "AdmissionReview"}, {"response", response}}.dump();
  return answer;
}

}  // namespace podstall::webhook
