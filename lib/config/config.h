#pragma once

#include <string>
#include <vector>

#include "engine/policy.h"
#include "sizing/policy.h"

namespace podstall::config {

struct Outputs {
  bool annotations = true, events = true, metrics = true;
  bool operator==(const Outputs&) const = default;
};

// What is watched besides Pods. A kind that is off needs no right.
struct Evidence {
  bool events = true, nodes = true, namespaces = true, owners = true;
  bool operator==(const Evidence&) const = default;
};

struct Writes {
  double per_second = 20;
  int burst = 40;
  int events_per_workload = 10;  // For each workload and cause, in 10 minutes.
  bool operator==(const Writes&) const = default;
};

struct Log {
  std::string format = "text";  // Or "json".
  std::string level = "info";   // Or "debug", "warn" or "error".
  bool operator==(const Log&) const = default;
};

// The configuration file, checked. docs/configuration.md describes each key.
struct Config {
  engine::Policy policy;
  std::vector<std::string> watch_namespaces;  // Exact names, each once. Empty: all.
  std::string selector;                       // For Pods, in the API's syntax. Empty: all.
  Outputs outputs;
  Evidence evidence;
  Writes writes;
  size_t max_series_per_family = 10000;
  Log log;
  sizing::Policy init_requests;  // docs/right-sizing.md describes these keys.
};

// Reads YAML in any encoding that ToUtf8 knows. Throws Error: "FILE:LINE:COLUMN: what; the fix".
[[nodiscard]] Config Parse(std::string text, const std::string& file_name);

// Parse on the contents of a file. Also throws Error if it cannot be read.
[[nodiscard]] Config Load(const std::string& path);

}  // namespace podstall::config
