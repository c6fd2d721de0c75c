#include "wait/refusal_check.h"

#include "inspector/mends.h"

namespace podstall::wait {
namespace {

constexpr Duration kLongestRetry = 20min;

}  // namespace

std::optional<std::string> RefusalCheck::Mended(const engine::Report& report, const std::stop_token& stop) {
  const auto& refusal = report.finding.facts.refusal;
  if (!inspector::IsRefused(report)) return std::nullopt;
  inspector::LiveCluster cluster(client_);
  auto mend = inspector::WhatIsMended(report, cluster, stop);
  if (mend != mended_) {
    mended_ = mend;
    refusal_ = refusal;
    mended_at_ = Now();
  }
  const bool refused_again = refusal != refusal_ || Now() > mended_at_ + kLongestRetry;
  return refused_again ? std::nullopt : mend;
}

}  // namespace podstall::wait
