#pragma once

#include <string>
#include <string_view>
#include <vector>

// The readers drop most annotations, and some kinds' labels. These keys name an object's owner, and stay.
namespace podstall::model {

// Call it before any thread reads objects.
void SetOwnerKeys(std::vector<std::string> keys);

[[nodiscard]] bool IsOwnerKey(std::string_view key);

}  // namespace podstall::model
