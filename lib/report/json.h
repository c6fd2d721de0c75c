#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/explanation.h"
#include "sizing/recommend.h"

// The parts of what `explain` and `overhead` print with -o json.
namespace podstall::report {

[[nodiscard]] nlohmann::ordered_json LinkJson(const roots::Link& link);
[[nodiscard]] nlohmann::ordered_json ItemJson(const Item& item);
[[nodiscard]] nlohmann::ordered_json RecommendationJson(const sizing::Recommendation& one);

}  // namespace podstall::report
