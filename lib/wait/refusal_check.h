#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "engine/report.h"
#include "kube/client.h"

namespace podstall::wait {

// Follows inspector::WhatIsMended for one workload, from one attempt of its controller to the next.
class RefusalCheck {
 public:
  explicit RefusalCheck(kube::Client& client) : client_(client) {}

  // What has been mended, such as "ServiceAccount web exists now". Empty if the report is of no refusal, if
  // the object is unchanged or cannot be read, or if the controller has had its next attempt since it was
  // mended.
  [[nodiscard]] std::optional<std::string> Mended(const engine::Report& report, const std::stop_token& stop);

 private:
  kube::Client& client_;
  std::optional<std::string> mended_;   // The last answer.
  Shared<diagnosis::Refusal> refusal_;  // When that was first given. It changes with each attempt.
  WallTime mended_at_;
};

}  // namespace podstall::wait
