#include "revisions/profile.h"

#include <fmt/core.h>

#include <algorithm>

namespace podstall::revisions {
namespace {

constexpr Duration kFewSeconds = 10s;
// A probe that runs every 10 s, as by default, can see the same start a period or two later.
constexpr Duration kProbeJitter = 20s;
// A step that was quicker than this found its image on the node.
constexpr Duration kShortestPull = 5s;

const StepTime* FindStep(const Profile& profile, const Step& step) {
  const auto found = std::ranges::find(profile.steps, step, &StepTime::step);
  return found == profile.steps.end() ? nullptr : &*found;
}

// Whether the difference between two times of a step can be put down to the revisions.
bool Counts(const StepTime& before, const StepTime& after) {
  if (after.step.kind == StepKind::kInit) return true;
  if (after.step.kind == StepKind::kReadiness)
    return std::chrono::abs(after.median - before.median) > kProbeJitter;
  // A quicker pull is a warmer node, and makes up for no other step.
  return after.pods > 1 && before.median >= kShortestPull && after.median > before.median;
}

}  // namespace

Duration Profile::Total() const {
  Duration total{};
  for (const auto& time : steps) total += time.median;
  return total;
}

Duration Profile::InitTime() const {
  Duration total{};
  for (const auto& time : steps) total += time.step.container.empty() ? 0s : time.median;
  return total;
}

std::string Profile::ToReadyText() const { return (at_least ? "at least " : "") + FormatDuration(ToReady()); }

std::vector<std::string> Profile::Remarks() const {
  std::vector<std::string> remarks;
  const auto whose = revision.empty() ? "Its start" : "The start of " + Title();
  if (held > 0s) {
    remarks.push_back(
        fmt::format("{} was held up for {} by an error or a dependency.", whose, FormatDuration(held)));
  }
  for (const auto& time : steps) {
    if (!time.unexplained) continue;
    remarks.push_back(fmt::format(
        "{} took {} before {} ran. No Event tells whether that was a pull or a wait.", whose,
        FormatDuration(time.median), time.step.container.empty() ? "the app" : time.step.container));
  }
  if (at_least)
    remarks.push_back(whose + " may have taken longer: Kubernetes no longer has all of its times.");
  return remarks;
}

std::string Profile::Title() const { return "revision " + (number > 0 ? std::to_string(number) : revision); }

bool Comparison::Exceeds(double factor) const {
  return after - before >= kFewSeconds && Seconds(after) > factor * Seconds(before);
}

bool Comparison::IsMarkedlySlower() const { return Exceeds(2) || (Exceeds(1.5) && after - before >= 1min); }

bool Comparison::HasMarkedlySlowerStep() const {
  return after - before >= kFewSeconds && Comparison{step_before, step_after}.IsMarkedlySlower();
}

std::string Comparison::TotalsText(std::string_view newer, std::string_view older) const {
  auto text = fmt::format("{} starts in {}, and {} in {}", newer, FormatDuration(real_after), older,
                          FormatDuration(real_before));
  if (after != real_after || before != real_before)
    text +=
        fmt::format(" ({} and {} in what a revision decides)", FormatDuration(after), FormatDuration(before));
  return text;
}

std::string Comparison::StepText() const {
  return fmt::format("{} takes {}, {}", step_title, FormatDuration(step_after),
                     step_is_new ? "and is new" : "up from " + FormatDuration(step_before));
}

Comparison Compare(const Profile& before, const Profile& after) {
  Comparison result{.real_before = before.ToReady(), .real_after = after.ToReady()};
  for (const auto& now : after.steps) {
    const auto* found = FindStep(before, now.step);
    if (now.step.kind == StepKind::kScheduling || now.pods == 0 || (found != nullptr && found->pods == 0))
      continue;
    const StepTime then = found != nullptr ? *found : StepTime{};
    const bool counts = Counts(then, now);
    const Duration least = std::min(then.median, now.median);
    result.before += counts ? then.median : least;
    result.after += counts ? now.median : least;
    if (!counts || now.median - then.median <= result.step_after - result.step_before) continue;
    result.step = now.step;
    result.step_title = now.Title();
    result.step_before = then.median;
    result.step_after = now.median;
    result.step_is_new = found == nullptr;
  }
  for (const auto& then : before.steps) {
    if (then.step.kind == StepKind::kInit && FindStep(after, then.step) == nullptr)
      result.before += then.median;
  }
  return result;
}

}  // namespace podstall::revisions
