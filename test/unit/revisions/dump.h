#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "inspector/inspector.h"
#include "report/changes.h"

namespace podstall::test {

// What `kubectl get` saves of one workload, named web. Times are minutes before it is judged.
class Dump {
 public:
  using Json = nlohmann::json;
  static constexpr WallTime kNow = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};

  explicit Dump(std::string kind = "Deployment") : kind_(std::move(kind)) {}

  static std::string Ago(int minutes) { return FormatTime(kNow - 1min * minutes); }

  Json& Add(const std::string& kind, const std::string& name, const Json& fields = Json::object()) {
    auto& object = items_.emplace_back(fields);
    object["kind"] = kind;
    object["metadata"].update({{"name", name}, {"namespace", "shop"}, {"uid", name}});
    return object;
  }

  // A ReplicaSet or ControllerRevision named web-rN.
  Json& Revision(int number, int created, const std::string& image, int wanted = 0,
                 const std::string& host = "db") {
    const Json pod{
        {"spec",
         {{"containers",
           {{{"name", "app"}, {"image", image}, {"env", {{{"name", "DB_HOST"}, {"value", host}}}}}}}}}};
    auto& object =
        Add(kind_ == "Deployment" ? "ReplicaSet" : "ControllerRevision", fmt::format("web-r{}", number));
    object["metadata"].update(
        {{"creationTimestamp", Ago(created)}, {"ownerReferences", Owner(kind_, "web")}});
    object["metadata"]["annotations"]["deployment.kubernetes.io/revision"] = std::to_string(number);
    object["revision"] = number;
    object["data"]["spec"]["template"] = pod;
    object["spec"] = {{"replicas", wanted}, {"template", pod}};
    return object;
  }

  Json& ReadyPod(int revision, int created) {
    return Pod(revision, created, "web:any", true,
               {{"ready", true}, {"state", {{"running", {{"startedAt", Ago(created)}}}}}});
  }

  Json& WaitingPod(int revision, int created, const std::string& reason, const std::string& message,
                   const std::string& image = "web:any") {
    return Pod(revision, created, image, false,
               {{"state", {{"waiting", {{"reason", reason}, {"message", message}}}}}});
  }

  Json& UnpulledPod(int revision, int created, const std::string& image) {
    return WaitingPod(revision, created, "ErrImagePull",
                      "rpc error: code = NotFound desc = docker.io/library/" + image + ": not found", image);
  }

  // It was Ready for a moment before each exit, the last of which was a minute ago.
  Json& CrashingPod(int revision, int created, int restarts, int code = 1) {
    auto& pod =
        Pod(revision, created, "web:any", false,
            {{"restartCount", restarts},
             {"state", {{"waiting", {{"reason", "CrashLoopBackOff"}}}}},
             {"lastState",
              {{"terminated", {{"exitCode", code}, {"startedAt", Ago(1)}, {"finishedAt", Ago(1)}}}}}});
    pod["status"]["phase"] = "Running";
    pod["status"]["conditions"][0]["lastTransitionTime"] = Ago(1);
    return pod;
  }

  Json& Event(const std::string& pod, int minutes, const std::string& reason, const std::string& message) {
    return Add("Event", fmt::format("event-{}", items_.size()),
               {{"involvedObject",
                 {{"kind", "Pod"}, {"name", pod}, {"uid", pod}, {"fieldPath", "spec.containers{app}"}}},
                {"reason", reason},
                {"message", message},
                {"lastTimestamp", Ago(minutes)}});
  }

  // The item of the Pod that was added last, or else the only item.
  inspector::Item Explain() {
    snapshot_ = files::ReadBytes(Json{{"kind", "List"}, {"items", items_}}.dump()).snapshot;
    const inspector::Inspector inspector(std::make_shared<inspector::Feed>(snapshot_), {}, {}, kNow);
    auto items = inspector.Find({}).items;
    inspector.AddChanges(items, revisions::Values::kHarmless);
    std::erase_if(items, [&](const inspector::Item& item) {
      return item.pod != nullptr && item.report.name != last_pod_;
    });
    return items.at(0);
  }

 private:
  static Json Owner(const std::string& kind, const std::string& name) {
    return Json::array(
        {{{"apiVersion", "apps/v1"}, {"kind", kind}, {"name", name}, {"uid", name}, {"controller", true}}});
  }

  Json& Pod(int revision, int created, const std::string& image, bool ready, Json container) {
    const auto hash = fmt::format("r{}", revision);
    const bool own = kind_ != "Deployment";
    last_pod_ = fmt::format("web{}-{}", own ? "" : "-" + hash, pods_++);
    auto& pod = Add("Pod", last_pod_);
    pod["metadata"].update(
        {{"creationTimestamp", Ago(created)},
         {"ownerReferences", own ? Owner(kind_, "web") : Owner("ReplicaSet", "web-" + hash)},
         {"labels",
          {{"pod-template-hash", hash},
           {"controller-revision-hash", kind_ == "StatefulSet" ? "web-" + hash : hash}}}});
    pod["spec"] = {{"nodeName", "node-a"},
                   {"restartPolicy", "Always"},
                   {"containers", {{{"name", "app"}, {"image", image}}}}};
    container["name"] = "app";
    pod["status"] = {
        {"phase", ready ? "Running" : "Pending"},
        {"startTime", Ago(created)},
        {"containerStatuses", Json::array({container})},
        {"conditions",
         {{{"type", "Ready"}, {"status", ready ? "True" : "False"}, {"lastTransitionTime", Ago(created)}},
          {{"type", "Initialized"}, {"status", "True"}, {"lastTransitionTime", Ago(created)}}}}};
    return pod;
  }

  std::string kind_, last_pod_;
  int pods_ = 0;
  std::vector<Json> items_;
  model::Snapshot snapshot_;
};

}  // namespace podstall::test
