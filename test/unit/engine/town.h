#pragma once

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "builders.h"
#include "model/decode.h"

// Workloads that depend on each other. A name is NAME, in the namespace "shop", or NAMESPACE/NAME.
namespace podstall::test {

inline model::Meta Named(const std::string& name) {
  const auto slash = name.find('/');
  return {.name = name.substr(slash + 1), .ns = slash == std::string::npos ? "shop" : name.substr(0, slash)};
}

// A Pod of the Deployment `app`, with the label app.
inline PodBuilder PodOf(const std::string& app, const std::vector<std::string>& inits = {},
                        const std::string& revision = "5d4f7c9b8d", const std::string& replica = "x2kzq") {
  const auto meta = Named(app);
  PodBuilder builder(fmt::format("{}-{}-{}", meta.name, revision, replica), inits, {"app"});
  builder.OwnedBy("ReplicaSet", meta.name + "-" + revision);
  builder.pod.meta.ns = meta.ns;
  builder.pod.meta.labels = {{"app", meta.name}, {"pod-template-hash", revision}};
  builder.pod.details = {std::make_shared<const model::PodDetails>()};
  return builder;
}

inline PodBuilder Waiter(const std::string& app, const std::string& script,
                         const std::string& replica = "x2kzq") {
  auto builder = PodOf(app, {"wait"}, "5d4f7c9b8d", replica).Start("wait", kStart, false);
  builder.pod.details = {std::make_shared<const model::PodDetails>(
      model::PodDetails{.containers = {{.name = "wait", .command = {"sh", "-c", script}}}})};
  return builder;
}

inline std::string Until(const std::string& host, int port = 80) {
  return fmt::format("until nc -z {} {}; do sleep 1; done", host, port);
}

inline PodBuilder WithoutImage(PodBuilder builder) {
  return builder.Sandbox(kStart).Wait("app", "ErrImagePull", "registry.example.com/app:1: not found");
}

class Town : public Cluster {
 public:
  Town() {
    for (const auto* name : {"shop", "infra", "kube-system"}) Put(model::Namespace{{.name = name}});
    Serve("default/kubernetes", true);
  }

  // A Service on port 80 for the Pods of `app`, with its endpoints.
  void Serve(const std::string& app, std::optional<bool> ready) {
    auto meta = Named(app);
    PutOther(model::Service{meta, {{.port = 80}}, {{"app", meta.name}}});
    meta.labels = {{std::string(model::kServiceNameLabel), meta.name}};
    model::EndpointSlice slice{meta, {}, {{.port = 8080}}};
    if (ready) slice.endpoints.push_back({ready});
    PutOther(slice);
  }

  void Add(model::Kind kind, const std::string& name, const std::string& fields) {
    auto object = nlohmann::json::parse(fields);
    object["metadata"] = {{"name", Named(name).name},
                          {"namespace", Info(kind).namespaced ? Named(name).ns : ""}};
    PutOther(model::FromJson(kind, object));
  }

  // After every limit. The controller and a command must agree on it.
  roots::Chain ChainOf(const std::string& app) {
    RunTo(kStart + 20min);
    const auto meta = Named(app);
    const auto reports = Judge(Snapshot(), {}, now);
    const auto report = std::ranges::find_if(reports, [&](const engine::Report& it) {
      return it.stalled && it.ns == meta.ns && it.workload.name == meta.name;
    });
    REQUIRE(report != reports.end());
    std::string of_controller = "none";
    for (const auto& workload : engine().Metrics().workloads) {
      if (workload.ns == meta.ns && workload.name.name == meta.name && workload.chain)
        of_controller = Text(*workload.chain);
    }
    CHECK(of_controller == Text(report->chain));
    return report->chain;
  }

  // Such as "Service shop/db ServiceMissing", or "none".
  std::string RootOf(const std::string& app) { return Text(ChainOf(app)); }

 private:
  static std::string Text(const roots::Chain& chain) {
    const auto* root = chain.root();
    return root == nullptr ? "none"
                           : fmt::format("{} {}/{} {}", root->kind, root->ns, root->name, root->cause);
  }
};

}  // namespace podstall::test
