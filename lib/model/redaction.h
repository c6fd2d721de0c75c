#pragma once

#include "model/workload.h"

// Errors of the runtime and of admission can quote a Pod's command lines and variables, and these functions
// take those out. What is left may be published.
namespace podstall::model {

// For a container that could not be configured, created or started. `details` may be null.
[[nodiscard]] std::string RedactedRuntimeError(std::string_view error, const PodDetails* details);

// For a Pod or Job that was refused. Without `details`, only Kubernetes' own words are left.
[[nodiscard]] std::string RedactedRefusal(std::string_view refusal, const PodDetails* details);

// Does so for the messages in a status. The readers call these, so no record holds such a quote.
void Redact(Pod& pod);
void Redact(Workload& workload);

// The parts of the spec that are likely to be secrets, to mask where a container or a probe repeats them.
[[nodiscard]] std::vector<std::string> SecretsOf(const Pod& pod);
// Enough of them for MaskedOutput to mask `output`. It reads only the parts of the spec that this may repeat.
[[nodiscard]] std::vector<std::string> SecretsOf(const Pod& pod, std::string_view output);

}  // namespace podstall::model
