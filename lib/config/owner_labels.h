#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace podstall::yaml {
class Node;
}

namespace podstall::config {

// The keys under `ownerLabels`. Each gives a Prometheus label that is valid and not already in use.
[[nodiscard]] std::vector<std::string> ReadOwnerLabels(const yaml::Node& list);

// The Prometheus label for a key: "example_com_team" for "example.com/team". The chart does the same.
[[nodiscard]] std::string OwnerLabelName(std::string_view key);

}  // namespace podstall::config
