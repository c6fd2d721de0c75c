#pragma once

#include <deque>
#include <map>

#include "ui/source.h"

namespace podstall::ui {

// The init overhead of each namespace over the last day. The longer it runs, the further apart its points.
class OverheadLog {
 public:
  static constexpr size_t kMostPoints = 360;

  [[nodiscard]] bool IsDue(WallTime now) const {
    return points_.empty() || now >= points_.back().at + interval_;
  }
  void Add(WallTime now, const std::map<std::string, sizing::Amount>& by_namespace);
  // An empty `ns` stands for all.
  [[nodiscard]] OverheadSeries Series(const std::string& ns) const;

 private:
  struct Point {
    WallTime at;
    std::vector<std::pair<size_t, sizing::Amount>> amounts;  // By the hash of a namespace; none is zero.
  };

  std::deque<Point> points_;
  Duration interval_ = 15s;
};

}  // namespace podstall::ui
