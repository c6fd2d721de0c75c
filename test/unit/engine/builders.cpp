#include "builders.h"

#include <fmt/core.h>

namespace podstall::test {

PodBuilder::PodBuilder(const std::string& name, const std::vector<std::string>& inits,
                       const std::vector<std::string>& apps, WallTime created) {
  pod.meta = {
      .name = name, .ns = "shop", .uid = name + FormatTime(created), .generation = 1, .created = created};
  pod.spec = {.node = "node-1", .restart_policy = "Always"};
  pod.status = {.phase = "Pending", .accepted = created};
  const model::Waiting waiting{inits.empty() ? "ContainerCreating" : "PodInitializing"};
  for (const auto& init : inits) {
    pod.spec.init_containers.push_back(
        {init, "registry.example.com/" + init + ":1", init.starts_with("sidecar") ? "Always" : ""});
    pod.status.init_containers.push_back({init, waiting});
  }
  for (const auto& app : apps) {
    pod.spec.containers.push_back({app, "registry.example.com/" + app + ":1"});
    pod.status.containers.push_back({app, waiting});
  }
  Condition(model::kScheduled, true, created).Sandbox(created, false).Sync(created);
}

PodBuilder& PodBuilder::Unscheduled(const std::string& message) {
  pod.spec.node.clear();
  pod.status = {.phase = "Pending",
                .conditions = {{"PodScheduled", "False", "Unschedulable", message, pod.meta.created}}};
  return *this;
}

PodBuilder& PodBuilder::OwnedBy(const std::string& kind, const std::string& name) {
  pod.meta.owners = {{"apps/v1", kind, name, "uid-" + name, true}};
  return *this;
}

PodBuilder& PodBuilder::Condition(std::string_view type, bool status, WallTime at) {
  auto& conditions = pod.status.conditions;
  auto condition = std::ranges::find(conditions, type, &model::Condition::type);
  const model::Condition changed{std::string(type), status ? "True" : "False", "", "", at};
  if (condition == conditions.end()) {
    conditions.push_back(changed);
  } else if (condition->IsTrue() != status) {
    *condition = changed;
  }
  return *this;
}

PodBuilder& PodBuilder::Sandbox(WallTime at, bool up) { return Condition(model::kSandboxReady, up, at); }

PodBuilder& PodBuilder::Sync(WallTime at) {
  const auto& status = pod.status;
  const bool initialized =
      std::ranges::all_of(status.init_containers, [](const model::ContainerStatus& init) {
        return init.name.starts_with("sidecar") ? init.started
                                                : init.terminated && init.terminated->exit_code == 0;
      });
  const bool ready = initialized && std::ranges::all_of(status.containers, &model::ContainerStatus::ready);
  if (std::ranges::any_of(status.containers, &model::ContainerStatus::started)) pod.status.phase = "Running";
  return Condition(model::kInitialized, initialized || status.phase == "Running", at)
      .Condition(model::kContainersReady, ready, at)
      .Condition(model::kReady, ready, at);
}

PodBuilder& PodBuilder::Start(const std::string& container, WallTime at, bool ready) {
  auto& status = Status(container);
  if (status.terminated) status.last = std::exchange(status.terminated, std::nullopt);
  if (status.last) ++status.restarts;
  status.waiting.reset();
  status.running = {at};
  status.started = ready || !Spec(container).startup;
  return Sandbox(at).SetReady(container, at, ready);
}

PodBuilder& PodBuilder::SetReady(const std::string& container, WallTime at, bool ready) {
  auto& status = Status(container);
  status.ready = ready;
  status.started = status.started || ready;
  return Sync(at);
}

PodBuilder& PodBuilder::Exit(const std::string& container, WallTime at, int code, const std::string& reason) {
  auto& status = Status(container);
  status.terminated = {.exit_code = code,
                       .reason = !reason.empty() ? reason
                                 : code == 0     ? "Completed"
                                                 : "Error",
                       .started = status.Started(),
                       .finished = at};
  status.running.reset();
  status.ready = status.started = false;
  return Sync(at);
}

PodBuilder& PodBuilder::Wait(const std::string& container, const std::string& reason,
                             const std::string& message) {
  auto& status = Status(container);
  if (status.terminated) status.last = std::exchange(status.terminated, std::nullopt);
  status.waiting = {reason, message};
  return *this;
}

model::Container& PodBuilder::Spec(const std::string& container) {
  return const_cast<model::Container&>(*pod.FindContainer(container));
}

model::ContainerStatus& PodBuilder::Status(const std::string& container) {
  return const_cast<model::ContainerStatus&>(*pod.FindStatus(container));
}

model::Event PodBuilder::Event(const std::string& reason, const std::string& message, WallTime at,
                               const std::string& container, int count) const {
  const auto path =
      container.empty()
          ? ""
          : fmt::format("spec.{}{{{}}}", pod.IsInitContainer(container) ? "initContainers" : "containers",
                        container);
  return {.meta = {.uid = pod.meta.uid + reason + message + container},
          .about = {"Pod", pod.meta.ns, pod.meta.name, pod.meta.uid, path},
          .reason = reason,
          .message = message,
          .last_timestamp = at,
          .count = count};
}

std::string StallIn(const model::Snapshot& snapshot, WallTime now) {
  std::string stalls;
  for (const auto& report : Judge(snapshot, {}, now)) {
    if (!report.stalled) continue;
    const auto& finding = report.finding;
    stalls +=
        fmt::format("{}{} {} {}{}{}", stalls.empty() ? "" : "; ", Name(report.stage), Name(finding.holder),
                    Name(finding.cause), finding.container.empty() ? "" : " ", finding.container);
  }
  return stalls.empty() ? "well" : stalls;
}

model::Node NodeThatIs(const std::string& ready_status, WallTime since) {
  return {.meta = {.name = "node-1"}, .conditions = {{"Ready", ready_status, "", "", since}}};
}

model::Workload OwnerOf(model::Kind kind, const std::string& name, int wanted, int current) {
  return {.kind = kind,
          .meta = {.name = name, .ns = "shop", .uid = "uid-" + name, .created = kStart},
          .wanted = wanted,
          .current = current,
          .updated = current};
}

model::Event Refusal(const model::Workload& owner, const std::string& message, WallTime at) {
  return {.meta = {.uid = message},
          .about = {std::string(Name(owner.kind)), owner.meta.ns, owner.meta.name, owner.meta.uid},
          .reason = "FailedCreate",
          .message = "Error creating: " + message,
          .last_timestamp = at};
}

}  // namespace podstall::test
