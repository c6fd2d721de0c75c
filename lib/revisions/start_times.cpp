#include "revisions/start_times.h"

#include <algorithm>

#include "base/text.h"
#include "model/revision.h"

namespace podstall::revisions {
namespace {

constexpr uint16_t kUnknown = UINT16_MAX, kExcluded = kUnknown - 1, kMostSeconds = kExcluded - 1;
constexpr int64_t kMostToReady = (1 << 30) - 1;
// Timestamps have whole seconds, so the steps add up only roughly.
constexpr Duration kShortestHold = 5s;
constexpr size_t kMostInits = 32;
constexpr size_t kMaxName = 253;

WallTime FromSeconds(uint32_t seconds) { return WallTime{1s * seconds}; }

// Reorders `seconds`, which is not empty. One outlier beside one quick Pod is not the median.
Duration LowerMedian(std::vector<uint32_t>& seconds) {
  const auto middle = seconds.begin() + (std::ssize(seconds) - 1) / 2;
  std::nth_element(seconds.begin(), middle, seconds.end());
  return 1s * *middle;
}

}  // namespace

std::optional<size_t> StartTimes::RevisionTimes::ColumnOf(const Step& step) const {
  if (step.kind == StepKind::kScheduling) return 0;
  if (step.kind == StepKind::kPreparing) return 1;
  const auto init = std::ranges::find(inits, step.container);
  if (init == inits.end() && !step.container.empty()) return std::nullopt;
  return 2 * static_cast<size_t>(init - inits.begin()) + (step.kind == StepKind::kPull ? 2 : 3);
}

std::optional<size_t> StartTimes::RevisionTimes::Place(Row row, size_t most) {
  first_created = std::min(first_created, row.created);
  const auto at = std::ranges::lower_bound(rows, row.Order(), std::ranges::greater{}, &Row::Order);
  const auto index = static_cast<size_t>(at - rows.begin());
  if (at != rows.end() && at->Order() == row.Order()) return index;
  size_t place = index;
  if (rows.size() >= most) {
    // Pods that never get through must not push out all that did.
    const auto stuck = std::ranges::count(rows, false, [](const Row& r) { return r.complete; });
    auto last = rows.size() - 1;
    const bool keep_complete = row.complete || 2 * static_cast<size_t>(stuck) >= most;
    while (stuck > 0 && keep_complete && rows[last].complete) --last;
    if (index > last && (rows[last].complete || !row.complete)) return std::nullopt;
    rows.erase(rows.begin() + static_cast<ptrdiff_t>(last));
    const auto cells = seconds.begin() + static_cast<ptrdiff_t>(last * width());
    seconds.erase(cells, cells + static_cast<ptrdiff_t>(width()));
    if (last < index) --place;
  } else if (most <= kUsualPods) {
    rows.reserve(rows.size() + 1);
    seconds.reserve(seconds.size() + width());
  }
  row.complete = false;
  rows.insert(rows.begin() + static_cast<ptrdiff_t>(place), row);
  seconds.insert(seconds.begin() + static_cast<ptrdiff_t>(place * width()), width(), kUnknown);
  return place;
}

void StartTimes::RevisionTimes::AddRest(Profile& profile) const {
  std::vector<uint32_t> totals;
  std::vector<uint32_t> lost;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (!rows[row].timed) continue;
    uint32_t rest = totals.emplace_back(uint32_t{rows[row].to_ready});
    for (const uint32_t time : std::span(seconds).subspan(row * width(), width()))
      rest -= time <= kMostSeconds ? std::min(rest, time) : 0;
    lost.push_back(rest);
  }
  profile.at_least = profile.pods > 0 && totals.empty();
  if (!totals.empty() && LowerMedian(lost) >= kShortestHold)
    profile.held = std::max<Duration>(LowerMedian(totals) - profile.Total(), 0s);

  const auto unexplained = std::ranges::count_if(rows, [](const Row& row) { return row.unexplained; });
  for (auto& time : profile.steps) {
    time.unexplained =
        time.step.kind == StepKind::kPull && time.median > kLongestSetup && 2 * unexplained > time.pods;
  }
}

StartTimes::RevisionTimes* StartTimes::Place(std::string_view name, std::span<const std::string> inits,
                                             uint32_t created, size_t most) {
  const auto known = std::ranges::find_if(revisions_, [&](const RevisionTimes& revision) {
    return revision.name == name && std::ranges::equal(revision.inits, inits);
  });
  if (known != revisions_.end()) return &*known;
  if (revisions_.size() >= most) {
    // A run of broken revisions must not push out the last that worked.
    const auto worked = [](const RevisionTimes& revision) {
      return std::ranges::any_of(revision.rows, [](const Row& row) { return row.complete; });
    };
    const auto least = std::ranges::min_element(revisions_, {}, [&](const RevisionTimes& revision) {
      return std::pair(worked(revision), revision.rows.front().created);
    });
    if (worked(*least) && least->rows.front().created > created) return nullptr;
    revisions_.erase(least);
  }
  revisions_.reserve(revisions_.size() + 1);
  return &revisions_.emplace_back(RevisionTimes{std::string(name), {inits.begin(), inits.end()}});
}

std::pair<StartTimes::RevisionTimes*, size_t> StartTimes::Place(const model::Pod& pod, Bounds bounds) {
  if (!pod.meta.created || pod.spec.init_containers.size() > kMostInits) return {};
  std::vector<std::string> inits;
  inits.reserve(pod.spec.init_containers.size());
  for (const auto& init : pod.spec.init_containers) inits.push_back(init.name);
  const Row row{static_cast<uint32_t>(pod.meta.created->time_since_epoch() / 1s),
                static_cast<uint32_t>(std::hash<std::string>{}(pod.meta.uid)) >> 1,
                pod.IsReady() || pod.status.phase == "Succeeded"};
  auto* revision = Place(RevisionOf(pod.meta).hash.substr(0, kMaxName), inits, row.created, bounds.revisions);
  const auto index = revision != nullptr ? revision->Place(row, bounds.pods) : std::nullopt;
  return {index ? revision : nullptr, index.value_or(0)};
}

bool StartTimes::Add(const model::Pod& pod, const diagnosis::Evidence& evidence, Bounds bounds,
                     std::span<const Step> held) {
  if (pod.spec.node.empty()) return false;
  const auto [revision, index] = Place(pod, bounds);
  if (revision == nullptr || revision->rows[index].complete) return false;
  size_t cell = index * revision->width();
  for (const auto& step : held) {
    if (const auto column = revision->ColumnOf(step)) revision->seconds[cell + *column] = kExcluded;
  }
  for (const auto time : Measure(pod, evidence)) {
    auto& seconds = revision->seconds[cell++];
    if (time && seconds == kUnknown)
      seconds = static_cast<uint16_t>(std::min<int64_t>(*time / 1s, kMostSeconds));
  }
  auto& row = revision->rows[index];
  row.complete = pod.IsReady() || pod.status.phase == "Succeeded";
  row.unexplained = HasUnexplainedSetup(pod, evidence);
  if (const auto time = TimeToReady(pod)) {
    row.to_ready = static_cast<uint32_t>(std::min<int64_t>(*time / 1s, kMostToReady));
    row.timed = true;
  }
  return row.complete;
}

void StartTimes::Revise(const model::Pod& pod, const diagnosis::Evidence& evidence) {
  const auto [revision, index] = Place(pod, {});
  if (revision == nullptr) return;
  revision->rows[index].complete = false;
  std::fill_n(&revision->seconds[index * revision->width()], revision->width(), kUnknown);
  Add(pod, evidence, {});
}

void StartTimes::Number(std::string_view revision, int64_t number) {
  if (number <= 0 || number > UINT32_MAX) return;
  for (auto& known : revisions_) {
    if (known.name == revision) known.number = static_cast<uint32_t>(number);
  }
}

void StartTimes::Merge(const StartTimes& other) {
  const Bounds bounds;
  for (const auto& theirs : other.revisions_) {
    auto* ours = Place(theirs.name, theirs.inits, theirs.rows.front().created, bounds.revisions);
    for (size_t i = 0; ours != nullptr && i < theirs.rows.size(); ++i) {
      const auto index = ours->Place(theirs.rows[i], bounds.pods);
      if (!index) continue;
      ours->rows[*index] = theirs.rows[i];
      std::copy_n(&theirs.seconds[i * theirs.width()], theirs.width(),
                  &ours->seconds[*index * ours->width()]);
    }
  }
}

std::optional<Duration> StartTimes::Usual(std::span<const Step> steps) const {
  std::vector<std::pair<uint32_t, uint32_t>> samples;  // When a Pod was created, and its seconds.
  for (const auto& revision : revisions_) {
    for (size_t row = 0; row < revision.rows.size(); ++row) {
      uint32_t sum = 0;
      const bool known = std::ranges::all_of(steps, [&](const Step& step) {
        const auto column = revision.ColumnOf(step);
        const auto seconds = column ? revision.seconds[row * revision.width() + *column] : kUnknown;
        sum += seconds;
        return seconds <= kMostSeconds;
      });
      if (known) samples.emplace_back(revision.rows[row].created, sum);
    }
  }
  if (samples.empty()) return std::nullopt;
  std::ranges::sort(samples, std::ranges::greater{});
  std::vector<uint32_t> newest(std::min(samples.size(), kUsualPods));
  for (size_t i = 0; i < newest.size(); ++i) newest[i] = samples[i].second;
  return LowerMedian(newest);
}

std::vector<Profile> StartTimes::Profiles() const {
  std::vector<Profile> profiles;
  profiles.reserve(revisions_.size());
  std::vector<uint32_t> known;
  for (const auto& revision : revisions_) {
    Profile profile{.revision = Printable(revision.name),
                    .number = revision.number,
                    .first_pod = FromSeconds(revision.first_created),
                    .newest_pod = FromSeconds(revision.rows.front().created)};
    for (const auto& row : revision.rows) profile.pods += row.complete ? 1 : 0;
    for (auto& step : StepsOf(revision.inits)) {
      known.clear();
      for (size_t cell = profile.steps.size(); cell < revision.seconds.size(); cell += revision.width()) {
        if (revision.seconds[cell] <= kMostSeconds) known.push_back(revision.seconds[cell]);
      }
      StepTime time{std::move(step)};
      if (!known.empty())
        time = {std::move(time.step), LowerMedian(known), 1s * std::ranges::max(known),
                static_cast<int>(known.size())};
      profile.steps.push_back(std::move(time));
    }
    revision.AddRest(profile);
    profiles.push_back(std::move(profile));
  }
  std::ranges::sort(profiles, std::ranges::greater{},
                    [](const Profile& profile) { return std::tie(profile.first_pod, profile.revision); });
  return profiles;
}

const Profile* Predecessor(std::span<const Profile> profiles, const Profile& newer) {
  const Profile* found = nullptr;
  for (const auto& profile : profiles) {
    const bool earlier = profile.number > 0 && newer.number > 0 ? profile.number < newer.number
                                                                : profile.first_pod < newer.first_pod;
    if (!earlier || profile.pods == 0 || profile.revision == newer.revision) continue;
    if (found == nullptr ||
        std::pair(profile.number, profile.newest_pod) > std::pair(found->number, found->newest_pod))
      found = &profile;
  }
  return found;
}

}  // namespace podstall::revisions
