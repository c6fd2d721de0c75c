#include "ui/overhead_log.h"

namespace podstall::ui {

void OverheadLog::Add(WallTime now, const std::map<std::string, sizing::Amount>& by_namespace) {
  auto& point = points_.emplace_back(Point{now});
  for (const auto& [ns, amount] : by_namespace) {
    if (!amount.IsZero()) point.amounts.emplace_back(std::hash<std::string>{}(ns), amount);
  }
  while (points_.front().at <= now - 24h) points_.pop_front();
  if (points_.size() <= kMostPoints) return;
  interval_ *= 2;
  std::deque<Point> kept;
  for (size_t i = 0; i < points_.size(); i += 2) kept.push_back(std::move(points_[i]));
  points_ = std::move(kept);
}

OverheadSeries OverheadLog::Series(const std::string& ns) const {
  const size_t wanted = std::hash<std::string>{}(ns);
  OverheadSeries series;
  for (const auto& point : points_) {
    auto& sum = series.emplace_back(point.at, sizing::Amount{}).second;
    for (const auto& [hash, amount] : point.amounts) {
      if (ns.empty() || hash == wanted) sum += amount;
    }
  }
  return series;
}

}  // namespace podstall::ui
