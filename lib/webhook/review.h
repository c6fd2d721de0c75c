#pragma once

#include <array>
#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "healing/decisions.h"
#include "model/limit_range.h"

// Answers an AdmissionReview. Pure, and safe from any thread.
namespace podstall::webhook {

// What the answer depends on besides the Pod.
class ReviewContext {
 public:
  virtual ~ReviewContext() = default;

  [[nodiscard]] virtual bool Applies(const model::Meta& pod) const = 0;
  // Asked only about a Pod to which the policy applies.
  [[nodiscard]] virtual bool MayRaise() const = 0;
  // Empty, and null, while they are not known for certain.
  [[nodiscard]] virtual std::optional<std::vector<model::LimitRule>> LimitRules(
      const std::string& ns) const = 0;
  [[nodiscard]] virtual std::shared_ptr<const healing::Decisions> Decisions() const = 0;
  // As it is now, or null if it cannot be read. Asked only about the Job of a Pod that would be changed.
  [[nodiscard]] virtual nlohmann::json Job(const std::string& ns, const std::string& name) const = 0;
};

enum class ReviewResult : uint8_t {
  kChanged,
  kUnchanged,  // There is nothing to change.
  kSkipped,    // Not the creation of a Pod that the policy covers, or it gets no second attempt.
  kNotReady,
  kDryRun,   // It would have been changed.
  kError,    // The Pod could not be read, or has no room for the annotation.
  kRefused,  // Not an AdmissionReview.
};
inline constexpr std::array<std::string_view, 7> kOutcomeNames{"changed", "unchanged", "skipped", "not_ready",
                                                               "dry_run", "error",     "refused"};

struct Answer {
  ReviewResult outcome = ReviewResult::kRefused;
  // A review that allows the Pod; for kRefused, one line of text that says what is wrong.
  std::string body;
  std::string remark;  // For the log: what was changed, or the error.
};

// Never denies a Pod, and has no side effects, so a review of `kubectl --dry-run=server` is answered
// like any other. `dry_run` is podstall's own flag, and withholds the patch.
[[nodiscard]] Answer Review(std::string_view body, const ReviewContext& context, bool dry_run = false);

}  // namespace podstall::webhook
