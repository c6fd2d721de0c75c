#pragma once

#include "diagnosis/crash_series.h"

// A container's restartPolicyRules, and the restart of all containers that one of them can ask for.
namespace podstall::diagnosis {

inline constexpr std::string_view kRestartAllAction = "RestartAllContainers";
// The reason of the exit that the kubelet makes up for each container that it removes. It has no times, and
// its exit code is always 137.
inline constexpr std::string_view kRestartAllReason = "RestartingAllContainers";

// The action of the first rule that matches the exit code, or "" if none does.
[[nodiscard]] std::string_view RestartAction(const model::Container& container, int32_t exit_code);

[[nodiscard]] bool HasRestartAllRule(const model::PodSpec& spec);

// The kubelet is restarting all containers, or is about to.
[[nodiscard]] bool IsRestartingAll(const model::Pod& pod);

// When the newest restart of all containers began or, once it is through, ended.
[[nodiscard]] MaybeTime RestartOfAllTime(const model::Pod& pod);

// Its newest exit has restarted all containers, or has been replaced by the one that the kubelet makes up.
[[nodiscard]] bool HasRestartedAll(const ContainerView& container);

// The container whose exit last restarted them all. Empty if the status shows no such restart.
[[nodiscard]] std::optional<ContainerView> RestartOfAllTrigger(const model::Pod& pod);

// Adds the restarts that `trigger` has caused to its series of crashes.
void NoteRestartsOfAll(const model::Pod& pod, const Evidence& evidence, const ContainerView& trigger,
                       std::vector<CrashSeries>& crashes);

// Such as "code 88" or "a code other than 0 or 1": what makes the container restart them all.
[[nodiscard]] std::string RestartOfAllCodes(const model::Container& container);
// The first such code that a rule lists.
[[nodiscard]] std::optional<int> FirstRestartOfAllCode(const model::Container& container);

}  // namespace podstall::diagnosis
