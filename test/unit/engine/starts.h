#pragma once

#include "builders.h"

namespace podstall::test {

// A Pod of Deployment web, with init container load and a readiness probe on its app. Nothing has started.
[[nodiscard]] inline PodBuilder WebPod(const std::string& revision, const std::string& suffix,
                                       WallTime created) {
  PodBuilder pod("web-" + revision + "-" + suffix, {"load"}, {"app"}, created);
  pod.OwnedBy("ReplicaSet", "web-" + revision);
  pod.pod.meta.labels = {{"pod-template-hash", revision}};
  pod.Spec("app").readiness = model::Probe{.http = true};
  return pod;
}

struct Times {
  Duration init{}, pull{}, readiness{};  // The pull is of the init container's image.
};

// The same, Ready after these times.
[[nodiscard]] inline PodBuilder Started(const std::string& revision, const std::string& suffix,
                                        WallTime created, Times times) {
  auto pod = WebPod(revision, suffix, created);
  const WallTime initialized = created + times.pull + times.init;
  pod.Sandbox(created).Start("load", created + times.pull, false).Exit("load", initialized, 0);
  pod.Start("app", initialized, false).SetReady("app", initialized + times.readiness, true);
  return pod;
}

}  // namespace podstall::test
