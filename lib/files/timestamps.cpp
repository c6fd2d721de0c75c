#include "files/timestamps.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace podstall::files {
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

// A file's time is that of its last copy or download, so it is trusted only while it is this recent.
constexpr Duration kJustNow = 15min;

ChosenTime ByAge(const Saved& saved, WallTime now) {
  const auto modified = std::min(saved.modified.value_or(now), now);
  const auto newest = saved.newest.value_or(modified);
  const bool plausible = !saved.max_quiet || modified - newest <= *saved.max_quiet;
  if (plausible && now - modified <= kJustNow && modified >= newest) {
    const auto doubt = modified - newest > kJustNow
                           ? fmt::format(" Nothing in it is newer than {}: if it is that old, add --at {}.",
                                         FormatDuration(modified - newest), FormatTime(newest))
                           : "";
    return {modified, fmt::format("Judged at {}, when the input was saved.{}", FormatTime(modified), doubt)};
  }
  const auto hint =
      plausible && modified > newest + 1s
          ? fmt::format("If it was saved when the file was last written, add --at {}.", FormatTime(modified))
          : "--at picks another time.";
  return {newest, fmt::format("Judged at {}, the newest moment in the input. {}", FormatTime(newest), hint)};
}

}  // namespace

void Timestamps::Add(const model::Json& object, const model::Object& record) {
  // deletionTimestamp is the end of the grace period, which may not have come yet.
  if (Member(object, "metadata").contains("deletionGracePeriodSeconds"))
    AddTime(MetaOf(record).DeletionRequested(), record);
  Visit(object, record);
}

void Timestamps::Visit(const model::Json& value, const model::Object& record) {
  value.ForEachChild([&](std::string_view key, const model::Json& child) {
    if (child.is_structured()) {
      if (!OneOf(key, {"spec", "labels", "data", "annotations", "managedFields"})) Visit(child, record);
    } else if (IsPastMoment(key)) {
      AddTime(ParseTime(Text(child)), record);
    }
  });
}

void Timestamps::AddTime(MaybeTime time, const model::Object& record) {
  if (!time) return;
  if (*time > now_ + kClockSkew) {
    const auto name = Printable(MetaOf(record).name, 253);
    return ahead_.push_back({*time, fmt::format("{} \"{}\"", Name(model::KindOf(record)), name)});
  }
  newest_ = std::max(newest_, time);
  ++past_;
}

void Timestamps::Settle(Saved& saved) && {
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

ChosenTime ChooseTime(const Saved& saved, WallTime now) {
  auto moment = ByAge(saved, now);
  if (saved.future) {
    moment.note += fmt::format(" The timestamp {} in {} is in the future, and did not decide the time.",
                               FormatTime(saved.future->time), saved.future->object);
  }
  return moment;
}

}  // namespace podstall::files
