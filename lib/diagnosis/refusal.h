#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/evidence.h"
#include "diagnosis/finding.h"
#include "diagnosis/patterns.h"

// What the API server says when it refuses to create an object.
namespace podstall::diagnosis {

// "cpu 2 asked, 3 used, 4 allowed; pods 1 asked, 9 used, 9 allowed"
[[nodiscard]] std::string ShortagesText(const std::vector<QuotaShortage>& shortages);

// A refusal for a message: with a quota's figures in plain words, and without the name of the Pod or Job that
// was tried, which is new on every attempt.
[[nodiscard]] std::string RefusalDetail(std::string_view refusal);

// `what` is "Pods" or "Jobs". `event` is null if the refusal is from a condition.
[[nodiscard]] Finding CreationRefused(std::string_view what, std::string_view refusal, const EventFact* event,
                                      const Patterns& patterns);

}  // namespace podstall::diagnosis
