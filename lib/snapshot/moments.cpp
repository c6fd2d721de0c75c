#include "snapshot/moments.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace podstall::snapshot {
namespace {

// How far a cluster's clock may be ahead of this machine's without being doubted.
constexpr Duration kClockSkew = 5min;
// Timestamps in the future agree if they are no later than this after the middle one.
constexpr Duration kAgreement = 24h * 30;

bool IsPastMoment(std::string_view key) {
  return OneOf(key, {"creationTimestamp", "lastTransitionTime", "lastHeartbeatTime", "lastUpdateTime",
                     "startTime", "startedAt", "finishedAt", "completionTime", "lastScheduleTime",
                     "lastTimestamp", "deprecatedLastTimestamp", "eventTime", "lastObservedTime"});
}

}  // namespace

void Moments::Add(const model::Json& object, const model::Object& record) {
  // deletionTimestamp is the end of the grace period, which may not have come yet.
  if (Member(object, "metadata").contains("deletionGracePeriodSeconds"))
    AddTime(MetaOf(record).DeletionRequested(), record);
  Visit(object, record);
}

void Moments::Visit(const model::Json& value, const model::Object& record) {
  value.ForEachChild([&](std::string_view key, const model::Json& child) {
    if (child.is_structured()) {
      if (!OneOf(key, {"spec", "labels", "data", "annotations", "managedFields"})) Visit(child, record);
    } else if (IsPastMoment(key)) {
      AddTime(ParseTime(Text(child)), record);
    }
  });
}

void Moments::AddTime(MaybeTime time, const model::Object& record) {
  if (!time) return;
  if (*time > now_ + kClockSkew) {
    const auto name = Printable(MetaOf(record).name, 253);
    return ahead_.push_back({*time, fmt::format("{} \"{}\"", Name(model::KindOf(record)), name)});
  }
  newest_ = std::max(newest_, time);
  ++past_;
}

void Moments::Settle(Saved& saved) && {
  std::ranges::sort(ahead_, {}, &Saved::Stamp::time);
  auto doubted = ahead_.begin();
  if (ahead_.size() > std::max<size_t>(past_, 1)) {
    const auto middle = ahead_[(ahead_.size() - 1) / 2].time;
    doubted = std::ranges::upper_bound(ahead_, middle + kAgreement, {}, &Saved::Stamp::time);
    newest_ = std::prev(doubted)->time;
  }
  saved.newest = newest_;
  if (doubted != ahead_.end()) saved.future = ahead_.back();
}

}  // namespace podstall::snapshot
