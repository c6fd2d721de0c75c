#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "controller/series.h"

namespace podstall::controller {

std::vector<prometheus::MetricFamily> ProcessSeries(WallTime started) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto seconds = [](const timeval& time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };

  double virtual_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages;
  std::error_code unreadable;
  const auto files = std::distance(std::filesystem::directory_iterator("/proc/self/fd", unreadable), {});
  return {
      Counter("process_cpu_seconds_total", "User and system CPU time.",
              seconds(usage.ru_utime) + seconds(usage.ru_stime)),
      Gauge("process_resident_memory_bytes", "Resident memory.",
            resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE))),
      Gauge("process_open_fds", "Open file descriptors.", static_cast<double>(files)),
      Gauge("process_start_time_seconds", "When the process started.", Seconds(started.time_since_epoch()))};
}

}  // namespace podstall::controller
