#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/finding.h"
#include "diagnosis/patterns.h"

// What the API server says when it refuses to create an object.
namespace podstall::diagnosis {

// One resource of which a quota has too little left. The amounts are as the refusal writes them.
struct QuotaShortage {
  std::string resource, asked, used, allowed;
};

// Empty unless `refusal` is of an exceeded quota.
[[nodiscard]] std::vector<QuotaShortage> QuotaShortages(std::string_view refusal);

// A refusal for a message: with a quota's figures in plain words, and without the name of the Pod or Job that
// was tried, which is new on every attempt.
[[nodiscard]] std::string RefusalDetail(std::string_view refusal);

// `what` is "Pods" or "Jobs".
[[nodiscard]] Finding CreationRefused(std::string_view what, std::string_view refusal,
                                      const Patterns& patterns);

}  // namespace podstall::diagnosis
