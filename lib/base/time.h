#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace podstall {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;
using WallTime = std::chrono::sys_time<Duration>;
using MaybeTime = std::optional<WallTime>;

// The system clock, without the steps that the API server has not confirmed. Pure code takes `now` as an
// argument instead.
[[nodiscard]] WallTime Now();
// Says that the API server's clock now lies between these times. If the system clock has stepped closer to
// that, Now follows it. So the server only settles which is right, and a wrong Date header sets no clock.
void NoteServerTime(WallTime earliest, WallTime latest);
// How far the system clock is ahead of Now.
[[nodiscard]] Duration IgnoredClockStep();

// Reads Go's duration syntax with days added: "90s", "1h30m", "1.5h", "2d", "0". Empty for anything
// else, which includes a bare number, a negative duration and one above 100 years.
[[nodiscard]] std::optional<Duration> ParseDuration(std::string_view text);

// At most two units, rounded down: "450ms", "45s", "4m10s", "2h5m", "3d". Negative reads as "0s".
[[nodiscard]] std::string FormatDuration(Duration duration);

// Reads RFC 3339. Empty if `text` is anything else, or lies outside the years 1 to 9999.
[[nodiscard]] MaybeTime ParseTime(std::string_view text);

// RFC 3339 in UTC: with whole seconds, or with the six fractional digits that a MicroTime must have.
[[nodiscard]] std::string FormatTime(WallTime time);
[[nodiscard]] std::string FormatMicroTime(WallTime time);

[[nodiscard]] inline double Seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace podstall
