#include "model/snapshot_index.h"

#include <catch2/catch.hpp>

namespace podstall::model {
namespace {

using NameList = std::vector<std::string>;

Meta MetaUnder(const std::string& ns, const std::string& name, const NameList& owners) {
  Meta meta{.name = name, .ns = ns, .uid = ns + "/" + name};
  for (const auto& owner : owners) meta.owners.push_back({.name = owner});
  return meta;
}

NameList NamesOfAll(const auto& records) {
  NameList names;
  for (const auto& record : records) names.push_back(record->meta.name);
  return names;
}

TEST_CASE("an index finds what an owner has, once, in its namespace and in order") {
  Snapshot snapshot;
  for (const auto& meta : {MetaUnder("shop", "z", {"web", "web"}), MetaUnder("shop", "longer", {"web-2"}),
                           MetaUnder("bank", "elsewhere", {"web"}), MetaUnder("shop", "a", {"db", "web"})}) {
    snapshot.Add(Pod{.meta = meta});
    snapshot.Add(Workload{.kind = Kind::kReplicaSet, .meta = meta});
    snapshot.Add(ControllerRevision{.meta = meta});
  }
  const SnapshotIndex index(snapshot);
  CHECK(NamesOfAll(index.PodsUnder("shop", "web")) == NameList{"z", "a"});
  CHECK(NamesOfAll(index.WorkloadsUnder("shop", "web")) == NameList{"z", "a"});
  CHECK(index.OthersUnder("shop", "db") == std::vector<const Object*>{&snapshot.others.back()});
  CHECK(index.PodsUnder("shop", "we").empty());
  CHECK(index.PodWithUid("bank/elsewhere")->meta.name == "elsewhere");
  CHECK(index.PodWithUid("bank/else") == nullptr);
}

TEST_CASE("an index finds Events by the start of a name, in order") {
  Snapshot snapshot;
  for (const auto* about : {"web-b", "wea", "web", "wec", "web-a"}) {
    for (const auto* ns : {"shop", "shop-2"}) {
      auto& event = snapshot.events.emplace_back();
      event.meta = {.name = about, .ns = ns};
      event.about.name = about;
    }
  }
  CHECK(NamesOfAll(SnapshotIndex(snapshot).EventsAbout("shop", "web")) == NameList{"web-b", "web", "web-a"});
}

}  // namespace
}  // namespace podstall::model
