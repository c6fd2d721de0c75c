#include <spdlog/formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "controller/controller.h"

namespace podstall::controller {
namespace {

class LineFormatter : public spdlog::formatter {
 public:
  explicit LineFormatter(bool json) : json_(json) {}

  void format(const spdlog::details::log_msg& record, spdlog::memory_buf_t& line) override {
    const auto time =
        FormatMicroTime(std::chrono::floor<Duration>(record.time)).substr(0, kMillisecondsEnd) + "Z";
    const auto name = spdlog::level::to_string_view(record.level);
    const std::string_view level =
        record.level == spdlog::level::warn ? "warn" : std::string_view{name.data(), name.size()};
    const auto message = Printable({record.payload.data(), record.payload.size()});
    if (json_) {
      fmt::format_to(std::back_inserter(line), "{{\"time\":\"{}\",\"level\":\"{}\",\"message\":{}}}\n", time,
                     level, nlohmann::json(message).dump());
    } else {
      fmt::format_to(std::back_inserter(line), "{} {:<5} {}\n", time, level, message);
    }
  }

  [[nodiscard]] std::unique_ptr<formatter> clone() const override {
    return std::make_unique<LineFormatter>(json_);
  }

 private:
  static constexpr size_t kMillisecondsEnd = std::string_view("2026-01-02T15:04:05.000").size();

  bool json_;
};

}  // namespace

void StartLogging(const config::Log& log) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("podstall"));
  spdlog::set_formatter(std::make_unique<LineFormatter>(log.format == "json"));
  SetLogLevel(log.level);
}

void SetLogLevel(const std::string& level) { spdlog::set_level(spdlog::level::from_str(level)); }

}  // namespace podstall::controller
