#include <absl/strings/escaping.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "targets.h"
#include "webhook/review.h"

namespace podstall::fuzz {
namespace {

using nlohmann::json;

class Everywhere : public webhook::ReviewContext {
 public:
  [[nodiscard]] bool Applies(const model::Meta& /*pod*/) const override { return true; }
  [[nodiscard]] bool MayRaise() const override { return true; }
  [[nodiscard]] std::optional<std::vector<model::LimitRule>> LimitRules(
      const std::string& /*ns*/) const override {
    return std::vector<model::LimitRule>{{.type = "Container", .max_ratio = {{"cpu", "10.5"}}}};
  }
  [[nodiscard]] std::shared_ptr<const healing::Decisions> Decisions() const override {
    return std::make_shared<healing::Decisions>();
  }
  [[nodiscard]] json Job(const std::string& /*ns*/, const std::string& /*name*/) const override {
    return nullptr;
  }
};

// The review's Pod once the answer is applied. Throws if the patch does not fit it.
json Patched(const json& review, const webhook::Answer& answer) {
  const auto response = json::parse(answer.body).at("response");
  Expect(response.at("allowed") == true, "no Pod is denied");
  Expect(response.at("uid") == review.at("request").at("uid"), "the answer names its request");
  std::string patch;
  Expect(absl::Base64Unescape(response.value("patch", "W10="), &patch), "the patch is base64");  // Or "[]".
  return review.at("request").value("object", json()).patch(json::parse(patch));
}

}  // namespace

void CheckReview(std::string_view input) {
  const auto answer = webhook::Review(input, Everywhere());
  if (answer.outcome == webhook::ReviewResult::kRefused) {
    return Expect(Printable(answer.remark) == answer.remark, "a refusal is one printable line");
  }
  auto review = json::parse(input);
  const auto once = Patched(review, answer);
  if (answer.outcome != webhook::ReviewResult::kChanged) return;
  review["request"]["object"] = once;
  const auto again = webhook::Review(review.dump(), Everywhere());
  if (again.outcome == webhook::ReviewResult::kRefused) return;  // The patch took it past the size limit.
  Expect(Patched(review, again).value("spec", json()) == once.value("spec", json()),
         "a second call changes no request");
}

Seeds ReviewSeeds() {
  return {R"({"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1",
    "kind":{"kind":"Pod"},"operation":"CREATE","namespace":"shop","object":{"metadata":{"annotations":{
    "podstall.io/declared-requests":
    "{\"a\":{\"applied\":{\"cpu\":\"2\"},\"declared\":{\"cpu\":\"4\"},\"revision\":\"0123456789abcdef\"}}"}},
    "spec":{"initContainers":[{"name":"a","resources":{"requests":{"cpu":"2"},"limits":{"cpu":"3"}}},
    {"name":"b","restartPolicy":"Always","resources":{"requests":{"cpu":"100m","memory":"64Mi"}}},{"name":"c"}],
    "containers":[{"name":"d","resources":{"requests":{"cpu":"250m","memory":"1.5Gi"}}}]}}}})",
          R"({"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"2",
    "kind":{"kind":"Pod"},"operation":"CREATE","namespace":"shop","object":{"spec":{
    "initContainers":[{"name":"a","resources":{"requests":{"cpu":"1m"},"limits":{"cpu":"1","memory":"1Gi"}}}],
    "containers":[{"resources":{"requests":{"cpu":"2","memory":"2Gi"},"limits":{"cpu":"2","memory":"2Gi"}}}]}}}})"};
}

}  // namespace podstall::fuzz
