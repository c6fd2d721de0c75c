#include <re2/re2.h>

#include "base/text.h"
#include "diagnosis/causes.h"
#include "state/shorten.h"

namespace podstall::diagnosis {
namespace {

constexpr size_t kMaxSummary = 560;

// The links of an error chain that only repeat what podstall's own sentence says, or an ID that is new on
// every attempt. They are removed one by one, since a text may list several errors.
const RE2& Wrappers() {
  static const LazyRE2 kWrappers{
      R"(rpc error: code = \w+ desc = |^Error: |)"
      R"(Failed to (?:pull|inspect) image "[^"]*": |failed to (?:pull and unpack image|resolve reference) "[^"]*": |)"
      R"(failed to resolve image: |unable to pull image or OCI artifact: pull image err: |)"
      R"(initializing source docker://\S+: |)"
      R"(failed to create (?:containerd|shim) task: |(?:OCI runtime|runc) create failed: |)"
      R"(unable to start container process: |)"
      R"(Failed (?:to )?create pod sandbox: |failed to setup network for sandbox "\w+": |)"
      R"(failed to create pod network sandbox \S+: |failed to set up sandbox container "\w+" network for pod "[^"]*": |)"
      R"(networkPlugin cni failed to set up pod "[^"]*" network: )"};
  return *kWrappers;
}

}  // namespace

std::string ErrorSummary(std::string_view error) {
  std::string text = state::WithoutPadding(Printable(WithoutArtifactError(error)));
  RE2::GlobalReplace(&text, Wrappers(), "");
  text.erase(text.find_last_not_of(" .") + 1);
  return state::Shortened(text, kMaxSummary);
}

}  // namespace podstall::diagnosis
