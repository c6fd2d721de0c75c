// What one namespace can do to the state that all share.
#include <catch2/catch.hpp>

#include "builders.h"
#include "model/decode.h"
#include "model/trim.h"

namespace podstall::test {
namespace {

using model::Kind;
using state::Presence;

constexpr size_t kMegabyte = 1 << 20;

model::Event Failure(const std::string& ns, const std::string& pod) {
  return {.meta = {.name = pod, .ns = ns},
          .about = {.kind = "Pod", .ns = ns, .name = pod, .uid = pod},
          .reason = "FailedCreatePodSandBox",
          .message = std::string(1000, 'x'),
          .last_timestamp = kStart};
}

TEST_CASE("a flood of Events takes no other namespace's evidence") {
  const auto [quiet_needed, loud_needed] =
      GENERATE(table<bool, bool>({{true, true}, {false, true}, {false, false}}));
  const auto quiet = state::UidKey("Pod", "quiet", "web");
  state::FactStore facts(100'000, [&, of_quiet = quiet_needed, of_loud = loud_needed](state::Key key) {
    return key == quiet ? of_quiet : of_loud;
  });
  REQUIRE(facts.Add(quiet, Failure("quiet", "web")));
  for (state::Key key = 1; key <= 2000; ++key) facts.Add(key, Failure("loud", std::to_string(key)));
  CHECK(facts.Of(quiet).size() == 1);
  CHECK(facts.Of(2000).size() == 1);
  CHECK(facts.bytes() <= 100'000);
}

TEST_CASE("a stall is reported on time and with its cause, during a flood of Events elsewhere") {
  const auto story = [](int flood) {
    Cluster cluster;
    const PodBuilder web("web", {}, {"app"});
    cluster.Put(web.Event("FailedMount", R"(MountVolume.SetUp failed for volume "v" : secret "db" not found)",
                          kStart));
    for (int i = 0; i < flood; ++i) cluster.engine().Put(Failure("loud", std::to_string(i)), true, kStart);
    CHECK(cluster.engine().Metrics().evidence_bytes <= 20 * kMegabyte);
    cluster.Put(web);
    cluster.Run(20min);
    return cluster.Story();
  };
  CHECK_THAT(story(0).at(0), Catch::Contains("MissingSecret"));
  CHECK(story(40'000) == story(0));
}

TEST_CASE("a huge Pod keeps its status, and no part of a script") {
  model::Pod pod =
      PodBuilder("web", {"migrate"}, {"app"}).Start("migrate", kStart).Exit("migrate", kStart, 1);
  const auto status = pod.status;
  for (int i = 0; i < 10'000; ++i) pod.meta.labels.emplace_back(std::to_string(i), "x");
  pod.spec.containers[0].image.assign(kMegabyte, 'x');
  const bool long_script = GENERATE(true, false);
  pod.details = std::make_shared<const model::PodDetails>(
      model::PodDetails{.containers = {{.command = {std::string(long_script ? kMegabyte : 10, 'x')},
                                        .env = {{"HOST", "db"}, {"BLOB", std::string(kMegabyte, 'x')}}}}});
  model::Object object = pod;
  model::Trim(object, kMegabyte);

  const auto& trimmed = std::get<model::Pod>(object);
  CHECK(model::Pack(trimmed).size() < model::kMaxRecordBytes);
  CHECK((trimmed.status == status));
  REQUIRE((trimmed.details == nullptr) == long_script);
  if (long_script) return;
  CHECK((trimmed.details->containers[0].env ==
         std::vector<model::EnvVar>{{"HOST", "db"},
                                    {"BLOB", "", std::make_shared<const model::EnvVarSource>()}}));
}

TEST_CASE("an object that is too large to keep is unknown, and only its own namespace lacks a list") {
  state::ClusterState cluster(
      1000, [](auto) { return false; }, [](auto) {});
  cluster.SetSync(Kind::kConfigMap, "", state::SyncStatus::kSynced);
  const auto put = [&](size_t size) {
    model::Object object = model::ConfigMap{{.name = "big", .ns = "loud"}, {{"key", std::string(size, 'x')}}};
    model::Trim(object, size);
    cluster.Put(object);
  };
  const state::ClusterView view(cluster);
  const auto presence = [&] { return view.Get<model::ConfigMap>("loud", "big").presence; };
  put(100'000);
  CHECK(presence() == Presence::kPresent);
  put(kMegabyte);
  CHECK(presence() == Presence::kUnknown);
  CHECK_FALSE(view.List<model::ConfigMap>("loud").complete);
  CHECK((view.List<model::ConfigMap>("quiet").complete && view.List<model::ConfigMap>("").complete));
  cluster.Remove(Kind::kConfigMap, {.name = "big", .ns = "loud"});
  CHECK(presence() == Presence::kAbsent);
}

}  // namespace
}  // namespace podstall::test
