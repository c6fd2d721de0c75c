#pragma once

#include "roots/stall.h"

namespace podstall::roots {

// What the Pods of one direct owner are seen to have got past. It can disprove another Pod's root.
struct Progress {
  // Of the last Pod whose init containers have completed.
  struct Passage {
    uint64_t pod_template = 0;
    model::StringMap labels;
    std::vector<dependencies::Wait> hosts;  // Those that they called.
    WallTime at;
  };

  std::unique_ptr<Passage> passage;  // Null if they called none.
  // Of the last Pod that became Ready without a restart, for as long as it stays so.
  uint64_t ready_pod = 0, ready_template = 0;
  MaybeTime ready;

  // `key` stands for the Pod. Returns whether anything has changed.
  bool Note(uint64_t key, const model::Pod& pod);
};

struct Witness {
  const std::string* ns;
  model::WorkloadName workload;
  const Progress* progress;
};

// Equal for the Pods of one owner that were made from one template.
[[nodiscard]] uint64_t TemplateOf(std::string_view kind, std::string_view owner,
                                  const model::StringMap& labels);

}  // namespace podstall::roots
