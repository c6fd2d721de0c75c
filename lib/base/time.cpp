#include "base/time.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cmath>

namespace podstall {
namespace {

struct Unit {
  std::string_view name;
  Duration length;
};
constexpr std::array<Unit, 5> kUnits{{{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};
constexpr Duration kLongest = 24h * 365 * 100;
constexpr Duration kSmallestStep = 1s;  // A Date header has whole seconds.
constexpr std::string_view kNumberCharacters = "0123456789.";

std::string_view Take(std::string_view& text, size_t count) {
  const auto head = text.substr(0, count);
  text.remove_prefix(head.size());
  return head;
}

std::string Format(const char* layout, WallTime time) {
  return absl::FormatTime(layout, absl::FromUnixMillis(time.time_since_epoch().count()), absl::UTCTimeZone());
}

// "2026-01-02T15:04:05Z", perhaps with a fraction. A dump holds this form a million times, and so do the logs
// of a cluster. absl takes twenty times as long for it.
MaybeTime ParseApiTime(std::string_view text) {
  constexpr std::string_view kForm = "0000-00-00T00:00:00";
  if (text.size() <= kForm.size() || !text.ends_with('Z')) return std::nullopt;
  const auto fraction = text.substr(kForm.size(), text.size() - kForm.size() - 1);
  bool fits = fraction.empty() || (fraction.size() > 3 && fraction[0] == '.' &&
                                   std::ranges::all_of(fraction.substr(1), absl::ascii_isdigit));
  for (size_t i = 0; i < kForm.size(); ++i)
    fits &= static_cast<unsigned char>(text[i] - kForm[i]) <= (kForm[i] == '0' ? 9 : 0);
  if (!fits) return std::nullopt;
  const auto two = [&](size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  const auto date = std::chrono::year{two(0) * 100 + two(2)} / two(5) / two(8);
  if (!date.ok() || two(0) == 0 || two(11) > 23 || two(14) > 59 || two(17) > 59) return std::nullopt;
  const int millis = fraction.empty() ? 0 : two(20) * 10 + (text[22] - '0');
  return std::chrono::sys_days{date} + 1h * two(11) + 1min * two(14) + 1s * two(17) + 1ms * millis;
}

using std::chrono::steady_clock;
using std::chrono::system_clock;

// The steady clock's zero, by the system clock.
system_clock::time_point SystemOrigin() {
  const auto steady = steady_clock::now().time_since_epoch();
  return system_clock::now() - steady;
}

std::atomic<system_clock::time_point>& Origin() {
  static std::atomic origin = SystemOrigin();
  return origin;
}

WallTime NowFrom(system_clock::time_point origin) {
  return std::chrono::floor<Duration>(origin + steady_clock::now().time_since_epoch());
}

}  // namespace

WallTime Now() { return NowFrom(Origin()); }

void NoteServerTime(WallTime earliest, WallTime latest) {
  const auto error = [&](WallTime time) {
    return std::chrono::abs(time - std::clamp(time, earliest, latest));
  };
  const auto origin = SystemOrigin();
  const WallTime ours = Now();
  const WallTime system = NowFrom(origin);
  if (std::chrono::abs(system - ours) >= kSmallestStep && error(system) < error(ours)) Origin() = origin;
}

Duration IgnoredClockStep() { return std::chrono::round<Duration>(SystemOrigin() - Origin().load()); }

std::optional<Duration> ParseDuration(std::string_view text) {
  if (text == "0") return Duration::zero();
  if (text.empty()) return std::nullopt;
  double total = 0;
  while (!text.empty()) {
    const auto digits = Take(text, text.find_first_not_of(kNumberCharacters));
    const auto name = Take(text, text.find_first_of(kNumberCharacters));
    double number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    const auto* unit = std::ranges::find(kUnits, name, &Unit::name);
    if (error != std::errc{} || end != digits.end() || unit == kUnits.end()) return std::nullopt;
    total += number * static_cast<double>(unit->length.count());
  }
  if (total > static_cast<double>(kLongest.count())) return std::nullopt;
  return Duration{std::llround(total)};
}

std::string FormatDuration(Duration duration) {
  if (duration <= 0ms) return "0s";
  const auto* unit = std::ranges::find_if(kUnits, [&](const Unit& u) { return duration >= u.length; });
  auto text = fmt::format("{}{}", duration / unit->length, unit->name);
  if (unit->length > 1s) {
    const Unit& next = *std::next(unit);
    if (const auto rest = duration % unit->length / next.length) text += fmt::format("{}{}", rest, next.name);
  }
  return text;
}

MaybeTime ParseTime(std::string_view text) {
  if (const auto time = ParseApiTime(text)) return time;
  // RFC 3339 allows a space for the T, and Python writes one.
  const std::string layout =
      text.find(' ') == sizeof "2006-01-02" - 1 ? "%Y-%m-%d %H:%M:%E*S%Ez" : absl::RFC3339_full;
  absl::Time time;
  if (!absl::ParseTime(layout, {text.data(), text.size()}, &time, nullptr)) return std::nullopt;
  const auto year = absl::ToCivilYear(time, absl::UTCTimeZone()).year();
  if (year < 1 || year > 9999) return std::nullopt;
  return WallTime{Duration{absl::ToUnixMillis(time)}};
}

std::string FormatTime(WallTime time) { return Format("%E4Y-%m-%dT%H:%M:%SZ", time); }

std::string FormatMicroTime(WallTime time) { return Format("%E4Y-%m-%dT%H:%M:%E6SZ", time); }

}  // namespace podstall
