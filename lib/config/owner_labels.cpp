#include "config/owner_labels.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "yaml/node.h"

namespace podstall::config {
namespace {

using yaml::Node;
using yaml::Quoted;

constexpr size_t kMaxOwnerLabels = 8;
constexpr size_t kMaxOwnerKey = 253 + 1 + 63;  // A prefix, a slash and a name.

bool CanNameOwner(std::string_view key) {
  return !key.empty() && key.size() <= kMaxOwnerKey && absl::ascii_isalpha(key.front()) &&
         absl::ascii_isalnum(key.back()) && std::ranges::count(key, '/') <= 1 &&
         std::ranges::all_of(key, [](char c) {
           return absl::ascii_isalnum(c) || Contains("-_./", {&c, 1});
         });
}

// By podstall's metrics and rules, or by Prometheus.
bool IsTakenLabel(std::string_view name) {
  return OneOf(name, {"namespace",
                      "workload_kind",
                      "workload",
                      "pod",
                      "node",
                      "container",
                      "stage",
                      "holder",
                      "cause",
                      "source",
                      "exit_code",
                      "root_kind",
                      "root_namespace",
                      "root",
                      "root_cause",
                      "change",
                      "condition",
                      "incident_owner",
                      "exported_namespace",
                      "severity",
                      "alertname",
                      "alertstate",
                      "job",
                      "instance",
                      "le",
                      "quantile"});
}

}  // namespace

std::string OwnerLabelName(std::string_view key) {
  std::string name(key);
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return name;
}

std::vector<std::string> ReadOwnerLabels(const Node& list) {
  std::vector<std::string> keys;
  for (const Node& item : list.Items()) {
    std::string key = item.Text();
    const auto name = OwnerLabelName(key);
    if (!CanNameOwner(key)) {
      item.Fail(
          fmt::format("{} cannot name an owner; give the key of a label or annotation that begins with a "
                      "letter, such as team or example.com/team",
                      Quoted(key)));
    }
    if (IsTakenLabel(name)) {
      item.Fail(
          fmt::format("metrics or alerts already have the label {}; use another key, such as example.com/{}",
                      name, name));
    }
    if (const auto same = std::ranges::find(keys, name, OwnerLabelName); same != keys.end()) {
      if (*same == key) continue;
      item.Fail(fmt::format("{} and {} both give the label {}; keep one", Quoted(*same), Quoted(key), name));
    }
    if (keys.size() == kMaxOwnerLabels)
      item.Fail(fmt::format("more than {} keys; keep those that alerts are routed by", kMaxOwnerLabels));
    keys.push_back(std::move(key));
  }
  return keys;
}

}  // namespace podstall::config
