#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/time.h"
#include "report/table.h"

namespace podstall::wait {

// Where a wait tells what happens while it runs.
struct Console {
  report::Terminal terminal;
  std::function<void(std::string_view lines)> print, warn;
  // It ends up in CI logs and merge requests, so by default it gets only podstall's own sentences.
  bool shows_logs = false, shows_values = false;
};

// Writes lines that begin with the time since the wait began, and remembers the warnings.
class ProgressLog {
 public:
  explicit ProgressLog(Console console) : console_(std::move(console)) {}

  [[nodiscard]] const Console& console() const { return console_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  [[nodiscard]] Duration Elapsed() const {
    return std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - started_);
  }
  [[nodiscard]] Duration Silence() const { return Elapsed() - said_at_; }

  void Say(std::string_view line, report::Style style = report::Style::kPlain) const {
    said_at_ = Elapsed();
    const auto elapsed = FormatDuration(std::chrono::floor<std::chrono::seconds>(said_at_));
    console_.print(fmt::format("{:>6}  {}\n", elapsed, console_.terminal.Paint(line, style)));
  }

  // For a check that could not be made. Each is told once.
  void Warn(const std::string& sentence) {
    if (std::find(warnings_.begin(), warnings_.end(), sentence) != warnings_.end()) return;
    warnings_.push_back(sentence);
    console_.warn(report::Paragraph("Warning: " + sentence, {}));
  }

 private:
  const Console console_;
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  mutable Duration said_at_{};
  std::vector<std::string> warnings_;
};

}  // namespace podstall::wait
