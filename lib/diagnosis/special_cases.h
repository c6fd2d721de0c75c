#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace podstall::diagnosis {

// A form of a cause for which that cause's advice would mislead.
enum class SpecialCase : uint8_t {
  kNone,
  kNodeComing,
  kAutoscalerLimit,
  kLaunchFailed,
  kLabelNearMiss,
  kPassingTaint,
  kRoomBehindTaint,
  kDeviceBinding,
  kNodeFeatures,
  kProbeCommand,
  kProbePort,
  kSandboxMemory,
  kShortImageName,
  kImageVolume,
  kClaimRefused,
  kQuotaScope,
  kPreStopHook,
  kUnmount,
};
inline constexpr size_t kSpecialCaseCount = static_cast<size_t>(SpecialCase::kUnmount) + 1;

// Its fields are those of CauseRow. Where the fix is empty, only the commands are its own.
struct SpecialCaseRow {
  SpecialCase special;
  std::string_view title, meaning;
  std::array<std::string_view, 3> commands;
  std::string_view fix, prevention;
};

// `special` is not kNone.
[[nodiscard]] const SpecialCaseRow& RowOf(SpecialCase special);

}  // namespace podstall::diagnosis
