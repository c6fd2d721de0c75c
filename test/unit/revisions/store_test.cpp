#include "revisions/store.h"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>
#include <protozero/pbf_writer.hpp>

namespace podstall::revisions {
namespace {

using model::Kind;

constexpr WallTime kMidnight = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};

// A PodTemplateSpec with one container, api.
std::string Encode(const std::string& image, const std::string& host = "db",
                   const std::string& restarted = "") {
  std::string bytes;
  protozero::pbf_writer pod(bytes);
  if (!restarted.empty()) {
    protozero::pbf_writer meta(pod, 1);
    protozero::pbf_writer annotation(meta, 12);
    annotation.add_string(1, std::string(kRestartedAt));
    annotation.add_string(2, restarted);
  }
  {
    protozero::pbf_writer spec(pod, 2);
    protozero::pbf_writer container(spec, 2);
    container.add_string(1, "api");
    container.add_string(2, image);
    protozero::pbf_writer variable(container, 7);
    variable.add_string(1, "DB_HOST");
    variable.add_string(2, host);
  }
  return bytes;
}

// The ReplicaSets of one Deployment, as a watch tells of them.
struct Watched {
  void Put(int revision, const std::string& pod, int wanted, int ready, Duration age = {}) {
    model::Workload set{
        .kind = Kind::kReplicaSet,
        .meta = {.name = "api-r" + std::to_string(revision),
                 .ns = "shop",
                 .created = now - age,
                 .annotations = {{std::string(model::kRevisionAnnotation), std::to_string(revision)}}}};
    set.encoded_template.bytes = pod;
    set.wanted = wanted;
    set.ready = ready;
    rollouts.Put(set, now);
  }

  // About a Pod that is created now.
  [[nodiscard]] std::string Changed(RevisionStore::Ref ref) const {
    const diagnosis::Finding finding{.cause = diagnosis::Cause::kImageNotFound,
                                     .holder = diagnosis::Holder::kRegistry};
    return rollouts.MayBlame(ref, {now}) ? rollouts.Describe(ref, finding) : "";
  }
  [[nodiscard]] std::string Changed(int revision) const {
    return Changed(RevisionStore::RefOf("ReplicaSet", "shop", "api-r" + std::to_string(revision)));
  }

  RevisionStore rollouts;
  WallTime now = kMidnight;
};

TEST_CASE_METHOD(Watched, "the controller names fields and images, and no value") {
  Put(6, Encode("ledger:6"), 1, 1, 24h);
  Put(7, Encode("ledger:7", "db-new"), 1, 0);
  CHECK(Changed(7) == "revision 7 changed the image of api from ledger:6 to ledger:7, and env DB_HOST");
  CHECK(Changed(6).empty());
  Put(8, Encode("ledger:6", "db", "now"), 1, 0);
  CHECK(Changed(8) == "revision 8 only restarted the Pods");
}

TEST_CASE_METHOD(Watched, "the controller goes back past revisions that never worked, however many") {
  Put(1, Encode("ledger:1"), 1, 1, 24h);
  Put(1, Encode("ledger:1"), 0, 0, 24h);
  for (int revision = 2; revision < 20; ++revision) {
    now += 1min;
    Put(revision, Encode("ledger:bad"), 1, 0);
    Put(revision, Encode("ledger:bad"), 0, 0);
  }
  Put(20, Encode("ledger:20"), 1, 0);
  CHECK(Changed(20) == "revision 20 changed the image of api from ledger:1 to ledger:20");
  CHECK(rollouts.size() <= 5);
}

TEST_CASE_METHOD(Watched, "the controller blames no rollout that has completed") {
  Put(1, Encode("ledger:1"), 1, 1, 24h);
  Put(2, Encode("ledger:2"), 1, 1);
  Put(1, Encode("ledger:1"), 0, 0, 24h);
  now += 1min;
  Put(2, Encode("ledger:2"), 1, 0);
  CHECK(Changed(2).empty());
}

TEST_CASE_METHOD(Watched, "a healthy workload costs one revision, and a deleted one none") {
  for (const int revision : {1, 2, 5, 3, 4})
    Put(revision, Encode("ledger"), revision == 5 ? 1 : 0, revision == 5 ? 1 : 0, 24h);
  CHECK(rollouts.size() == 1);
  rollouts.Remove(Kind::kReplicaSet, {.name = "api-r5", .ns = "shop"});
  CHECK(rollouts.size() == 0);
}

TEST_CASE_METHOD(Watched, "a StatefulSet's earlier template is remembered from the watch") {
  model::Workload set{.kind = Kind::kStatefulSet, .meta = {.name = "db", .ns = "shop", .created = now - 24h}};
  for (const int generation : {1, 2}) {
    set.meta.generation = set.observed_generation = generation;
    set.update_revision = "db-" + std::to_string(generation);
    set.encoded_template.bytes = Encode("pg:" + std::to_string(generation));
    set.current = set.updated = 1;
    set.ready = 2 - generation;
    rollouts.Put(set, now);
  }
  now += 1h;
  const model::Meta pod{.ns = "shop",
                        .labels = {{"controller-revision-hash", "db-2"}},
                        .owners = {{"apps/v1", "StatefulSet", "db", "", true}}};
  CHECK(Changed(RevisionStore::RefOf(pod)) ==
        "the newest revision changed the image of api from pg:1 to pg:2");
}

TEST_CASE_METHOD(Watched, "the controller names containers that come and go, and fields of the Pod") {
  // Protobuf merges two messages that follow each other.
  auto edited = Encode("ledger:1", "db-new");
  {
    protozero::pbf_writer pod(edited);
    {
      protozero::pbf_writer meta(pod, 1);
      protozero::pbf_writer(meta, 11).add_string(1, "tier");
    }
    protozero::pbf_writer spec(pod, 2);
    for (const uint32_t account : {8, 9}) spec.add_string(account, "ledger");
    protozero::pbf_writer(spec, 20).add_string(1, "migrate");
  }
  Put(1, Encode("ledger:1"), 1, 1, 24h);
  Put(2, edited, 1, 1);
  CHECK(Changed(2) ==
        "revision 2 changed container migrate (added), env DB_HOST of api, serviceAccountName, and labels");
  Put(3, Encode("ledger:3", "db-new"), 1, 0);
  CHECK(rollouts.ChangedFields(RevisionStore::RefOf("ReplicaSet", "shop", "api-r3")) ==
        "changed image, container migrate (removed), serviceAccountName, and labels");
}

TEST_CASE("a template from protobuf keeps no value but names and images") {
  const auto kept = PodTemplate(model::Encoded{Encode("ledger:1", "hunter2", "yesterday")}).Fields().dump();
  CHECK_THAT(kept, Catch::Contains("ledger:1") && Catch::Contains("DB_HOST") && !Catch::Contains("hunter2") &&
                       !Catch::Contains("yesterday"));
}

TEST_CASE("a malformed template has no digest") {
  const auto whole = Encode("ledger:1");
  CHECK(PodTemplate(model::Encoded{whole.substr(0, whole.size() - 1)}).empty());
  CHECK_FALSE(PodTemplate(model::Encoded{whole}).empty());
}

}  // namespace
}  // namespace podstall::revisions
