#include "config/owner_labels.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "config/node.h"

namespace podstall::config {
namespace {

constexpr size_t kMaxOwnerLabels = 8;
constexpr size_t kMaxOwnerKey = 253 + 1 + 63;  // A prefix, a slash and a name.

bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool IsAlphanumeric(char c) { return IsLetter(c) || (c >= '0' && c <= '9'); }

bool CanNameOwner(std::string_view key) {
  return !key.empty() && key.size() <= kMaxOwnerKey && IsLetter(key.front()) && IsAlphanumeric(key.back()) &&
         std::ranges::count(key, '/') <= 1 && std::ranges::all_of(key, [](char c) {
           return IsAlphanumeric(c) || Contains("-_./", {&c, 1});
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
      name, [](char c) { return !IsAlphanumeric(c); }, '_');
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
