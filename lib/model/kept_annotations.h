#pragma once

#include <string>
#include <string_view>
#include <vector>

// Annotations can be large, so the readers drop all but a few.
namespace podstall::model {

// Makes the readers keep these besides podstall's own. Call it before any thread reads objects.
void KeepAnnotations(std::vector<std::string> keys);

// Whether KeepAnnotations named this key.
[[nodiscard]] bool IsRequestedAnnotation(std::string_view key);

}  // namespace podstall::model
