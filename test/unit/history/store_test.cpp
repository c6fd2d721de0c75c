#include "history/store.h"

#include <SQLiteCpp/Database.h>
#include <sys/stat.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/file.h"
#include "engine/world.h"
#include "history/format.h"
#include "history/reader.h"
#include "loopback/scratch.h"

namespace podstall::test::store {
namespace {

using history::Outcome;
using history::Sighting;
using history::Store;

namespace fs = std::filesystem;

constexpr const char* kFixture = "test/data/history/version-1.db";
constexpr auto kPrivate = fs::perms::owner_read | fs::perms::owner_write;
constexpr size_t kMiB = 1 << 20;

// The times count from kStart. It was first seen a minute into the stall.
Sighting Seen(Duration since, Duration until, Outcome outcome, const std::string& ns = "shop",
              const std::string& name = "web") {
  return {{ns,
           "Deployment",
           name,
           1,
           {"Init", "init-container", "InitNotFinishing", std::string(200, 'x')},
           kStart + since,
           kStart + until,
           outcome},
          kStart + since + 1min,
          kStart + until,
          kStart + since + 1min,
          kStart + since};
}

struct Folder : Scratch {
  void Record(const std::vector<Sighting>& sightings) const { Store(settings).Write(sightings, now); }
  [[nodiscard]] std::vector<history::Episode> Read(const history::Filter& filter = {}) const {
    return history::ReadEpisodes(settings.file, filter, now);
  }
  [[nodiscard]] std::string Bytes() const { return ReadFile(settings.file, 8 * kMiB); }

  config::History settings{.file = path() + "/history.db"};
  WallTime now = kStart + 1h;
};

TEST_CASE("a file of each version is read and written") {
  Folder folder;
  fs::copy(GENERATE(as<std::string>{}, kFixture, "test/data/history/version-2.db",
                    "test/data/history/version-3.db", "test/data/history/version-4.db"),
           folder.settings.file);
  folder.now = kStart + 5h + 2min;
  const auto episodes = folder.Read();
  REQUIRE(episodes.size() == 4);
  CHECK(episodes[0].outcome == Outcome::kOngoing);
  const auto& web = episodes[3];
  CHECK(std::tie(web.ns, web.kind, web.name, web.pods) == std::tuple("shop", "Deployment", "web", 3));
  CHECK(std::tie(web.since, web.until, web.outcome) ==
        std::tuple(kStart + 1h, kStart + 1h + 725s, Outcome::kRecovered));
  CHECK(web.diagnosis.root ==
        roots::Link{"Service", "infra", "db", "ServiceMissing", "Service infra/db does not exist."});

  folder.Record({Seen(5h, 5h + 2min, Outcome::kDeleted, "shop", "api"), Seen(4h, 5h, Outcome::kFailed)});
  CHECK(folder.Read().size() == 5);
  CHECK(folder.Read()[0].outcome == Outcome::kDeleted);
}

TEST_CASE("an upgrade keeps every episode as it was, and makes room for exits") {
  Folder folder;
  fs::copy(fmt::format("test/data/history/version-{}.db", GENERATE(1, 2, 3)), folder.settings.file);
  const auto printed = [&] {
    std::string text;
    for (const auto& episode : folder.Read()) text += history::JsonOf(episode).dump();
    return text;
  };
  const auto before = printed();
  history::ExitTally tally("", "", "", kStart, folder.now);
  history::ReadExits(folder.settings.file, tally);
  CHECK(tally.size() == 0);
  Store(folder.settings)
      .Write({}, folder.now, std::array{history::Exit{.ns = "shop", .code = 1, .at = kStart}});
  CHECK(printed() == before);
  history::ReadExits(folder.settings.file, tally);
  CHECK(tally.size() == 1);
}

TEST_CASE("a flood of exits drops its own oldest, in memory and in the file, and that is told") {
  Folder folder;
  folder.settings.max_bytes = kMiB;
  const bool in_file = GENERATE(false, true);
  history::ExitLog log(in_file ? SIZE_MAX : 2000);
  for (int i = 0; i < 5050; ++i)
    log.Add({i < 50 ? "quiet" : "flood", "Deployment", "web", "migrate", 1, kStart + i * 500ms, false, i});
  if (in_file) Store(folder.settings).Write({}, folder.now, log.Take());
  const auto tally_of = [&](const std::string& ns) {
    history::ExitTally tally(ns, "", "", kStart, folder.now);
    in_file ? history::ReadExits(folder.settings.file, tally) : log.AddTo(tally);
    return tally;
  };
  CHECK(tally_of("quiet").Rows(1).at(0).counts.at(0) == 50);
  CHECK(!tally_of("quiet").complete_from);
  const auto flood = tally_of("flood");
  const auto kept = static_cast<int>(flood.Rows(1).at(0).count);
  CHECK((kept > 1000 && kept < 2000));
  CHECK(flood.complete_from == kStart + (5050 - kept) * 500ms);
}

TEST_CASE("episodes are streamed in their order, and the file can be written meanwhile") {
  Folder folder;
  std::vector<Sighting> sightings;
  sightings.reserve(2100);
  for (int i = 0; i < 2100; ++i)
    sightings.push_back(Seen(i % 7 * 1s, 1h, Outcome::kDeleted, "shop", std::to_string(i)));
  folder.Record(sightings);
  std::vector<std::string> listed, streamed;
  for (const auto& episode : folder.Read()) listed.push_back(episode.name);
  history::ForEachEpisode(folder.settings.file, {}, folder.now, [&](const history::Episode& episode) {
    if (streamed.empty()) folder.Record({Seen(0s, 1h, Outcome::kFailed)});
    streamed.push_back(episode.name);
  });
  CHECK(streamed.size() == 2100);
  CHECK(streamed == listed);
}

TEST_CASE("a file from before subcauses is searched as it is, and gets them from its first writer") {
  Folder folder;
  fs::copy(GENERATE(as<std::string>{}, kFixture, "test/data/history/version-2.db"), folder.settings.file);
  fs::permissions(folder.settings.file, fs::perms::owner_read);
  folder.now = kStart + 5h + 2min;
  const auto before = folder.Bytes();
  CHECK(folder.Read({.words = {"servicemissing"}}).size() == 2);
  CHECK(folder.Bytes() == before);

  fs::permissions(folder.settings.file, kPrivate);
  auto seen = Seen(4h, 5h, Outcome::kFailed);
  seen.episode.diagnosis.subcause = "ConnectionRefused";
  seen.episode.diagnosis.root = {.kind = "StatefulSet", .ns = "shop", .name = "db", .subcause = "DiskFull"};
  folder.Record({seen});
  const auto found = folder.Read({.words = {"connectionrefused", "diskfull"}});
  REQUIRE(found.size() == 1);
  CHECK(found[0].diagnosis.subcause == "ConnectionRefused");
  CHECK(found[0].diagnosis.root == seen.episode.diagnosis.root);
  CHECK(std::ranges::count(folder.Read(), "", [](const auto& it) { return it.diagnosis.subcause; }) == 4);
}

TEST_CASE("a new process that has yet to read the log leaves the subcause alone") {
  const Folder folder;
  auto first = Seen(0min, 10min, Outcome::kOngoing);
  first.episode.diagnosis.subcause = "DiskFull";
  folder.Record({first, Seen(0min, 20min, Outcome::kRecovered)});
  CHECK(folder.Read().at(0).diagnosis.subcause == "DiskFull");
  CHECK(folder.Read().at(0).outcome == Outcome::kRecovered);
}

TEST_CASE("what nobody confirms is no longer ongoing") {
  Folder folder;
  folder.Record({Seen(0min, 59min, Outcome::kOngoing)});
  CHECK(folder.Read({.from = folder.now}).at(0).outcome == Outcome::kOngoing);
  folder.now += 1min;
  CHECK(folder.Read().at(0).outcome == Outcome::kUnknown);
  CHECK(folder.Read({.from = folder.now}).empty());
}

TEST_CASE("a new process closes only what it would have seen") {
  Folder folder;
  folder.Record({Seen(0min, 59min, Outcome::kOngoing), Seen(0min, 59min, Outcome::kOngoing, "other")});
  Store(folder.settings).CloseUnseen(std::vector<std::string>{"shop"}, folder.now);
  CHECK(folder.Read({.ns = "shop"}).at(0).outcome == Outcome::kUnknown);
  CHECK(folder.Read({.ns = "other"}).at(0).outcome == Outcome::kOngoing);
}

TEST_CASE("two writers agree, in whichever order they write") {
  // The second is a little late, and then loses contact.
  std::vector sightings{Seen(0min, 2min, Outcome::kOngoing), Seen(0min, 10min, Outcome::kRecovered),
                        Seen(1s, 10min + 1s, Outcome::kOngoing), Seen(1s, 10min + 1s, Outcome::kUnknown),
                        Seen(20min, 30min, Outcome::kDeleted)};
  std::vector<size_t> order{0, 1, 2, 3, 4};
  do {
    const Folder folder;
    std::vector<Sighting> ordered;
    ordered.reserve(order.size());
    for (const size_t index : order) ordered.push_back(sightings[index]);
    folder.Record(ordered);
    const auto episodes = folder.Read();
    CAPTURE(order);
    REQUIRE(episodes.size() == 2);
    CHECK(episodes[0].outcome == Outcome::kDeleted);
    CHECK(std::tie(episodes[1].since, episodes[1].until, episodes[1].outcome) ==
          std::tuple(kStart, kStart + 10min, Outcome::kRecovered));
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST_CASE("a stall that a new process dates later is the same one only if its Pod was there before") {
  const Folder folder;
  auto later = Seen(15min, 1h, Outcome::kOngoing);
  const bool same_pod = GENERATE(false, true);
  if (same_pod) later.oldest_created = kStart;
  folder.Record({Seen(0min, 10min, Outcome::kOngoing), later});
  CHECK(folder.Read().size() == (same_pod ? 1 : 2));
}

TEST_CASE("an episode is kept for maxAge after its end") {
  Folder folder;
  folder.settings.max_age = 30min;
  folder.Record({Seen(0min, 29min, Outcome::kDeleted, "old"), Seen(0min, 31min, Outcome::kDeleted, "late"),
                 Seen(0min, 1h, Outcome::kOngoing, "long")});
  folder.Record({});
  CHECK(folder.Read().size() == 2);
  CHECK(folder.Read({.ns = "old"}).empty());
}

TEST_CASE("a file keeps each limit until a configuration sets another") {
  using history::Limits;
  const Folder folder;
  const auto opened_with = [&](const std::string& yaml) {
    auto settings = config::Parse(yaml, "c.yaml").history;
    settings.file = folder.settings.file;
    return Store(settings).limits();
  };
  CHECK(opened_with("") == Limits{720h, 16 * kMiB});
  CHECK(opened_with("history: {maxAge: 365d}") == Limits{8760h, 16 * kMiB});
  CHECK(opened_with("history: {maxSize: 1Gi}") == Limits{8760h, 1024 * kMiB});
  for (const auto* silent : {"", "log: {level: warn}", "history: {file: h.db}"})
    CHECK(opened_with(silent) == Limits{8760h, 1024 * kMiB});
  CHECK(opened_with("history: {maxAge: 30d}") == Limits{720h, 1024 * kMiB});
}

TEST_CASE("a writer that is running takes up the limits that another sets") {
  Folder folder;
  Store first(folder.settings);
  folder.settings.max_age = 8760h;
  folder.Record({Seen(0min, 1h, Outcome::kDeleted)});
  CHECK(first.Write({}, folder.now + 8000h).by_age == 0);
  CHECK(first.Write({}, folder.now + 9000h).by_age == 1);
}

TEST_CASE("a file of version 1 has no limits, however old and large it is") {
  Folder folder;
  fs::copy(kFixture, folder.settings.file);
  SQLite::Database(folder.settings.file, SQLite::OPEN_READWRITE)
      .exec("UPDATE episodes SET message = hex(zeroblob(3000000))");
  folder.now += 100'000h;
  for (int opened = 0; opened < 2; ++opened) folder.Record({});
  CHECK(folder.Read().size() == 4);
  CHECK(Store(folder.settings).limits() == history::Limits{});

  folder.settings.max_bytes = 16 * kMiB;
  const auto deleted = Store(folder.settings).Write({}, folder.now);
  CHECK(deleted.by_age == 0);
  CHECK(deleted.by_size == 2);
  CHECK(folder.Read().size() == 2);
}

TEST_CASE("a writer keeps the file and its journal to their owner") {
  Folder folder;
  const auto mask = umask(0);
  const auto& path = folder.settings.file;
  SECTION("a new one") {}
  SECTION("an empty one") { folder.Write("history.db", ""); }
  SECTION("one of version 1") { fs::copy(kFixture, path); }
  SECTION("one behind a link") { fs::create_symlink(folder.path() + "/elsewhere.db", path); }
  Store store(folder.settings);
  CHECK(fs::status(path).permissions() == kPrivate);

  fs::permissions(path, fs::perms::group_read | fs::perms::group_write,
                  fs::perm_options::add);  // As fsGroup does.
  store.Write({}, folder.now);
  SQLite::Database other(path, SQLite::OPEN_READWRITE);
  other.exec("BEGIN; DELETE FROM limits");
  CHECK(fs::status(fs::canonical(path).string() + "-journal").permissions() == kPrivate);
  umask(mask);
}

TEST_CASE("a flood evicts its own oldest episodes, and the file keeps to its size") {
  Folder folder;
  const bool lowered = GENERATE(false, true);
  folder.settings.max_bytes = lowered ? 8 * kMiB : kMiB;
  folder.now = kStart + 10h;
  std::vector sightings{Seen(0min, 10h, Outcome::kOngoing, "flood", "lasting")};
  for (int i = 0; i < 50; ++i)
    sightings.push_back(Seen(0min, 2min, Outcome::kDeleted, "quiet", std::to_string(i)));
  for (int i = 0; i < 8000; ++i)
    sightings.push_back(Seen(1h + i * 1s, 2h + i * 1s, Outcome::kDeleted, "flood", std::to_string(i)));
  folder.Record(sightings);
  folder.settings.max_bytes = kMiB;
  folder.Record({});

  CHECK(folder.Bytes().size() <= kMiB);
  CHECK(folder.Read({.ns = "quiet"}).size() == 50);
  const auto flood = folder.Read({.ns = "flood"});
  REQUIRE(flood.size() > 1500);
  CHECK(flood.front().name == "7999");
  CHECK(flood[flood.size() - 2].name == std::to_string(8001 - flood.size()));
  CHECK(flood.back().name == "lasting");
}

TEST_CASE("where every namespace has one episode, the oldest go") {
  Folder folder;
  folder.settings.max_bytes = kMiB;
  std::vector<Sighting> sightings;
  sightings.reserve(5000);
  for (int i = 10'000; i < 15'000; ++i)
    sightings.push_back(Seen(i * 1s, 1h + i * 1s, Outcome::kDeleted, std::to_string(i)));
  folder.Record(sightings);
  const auto kept = folder.Read();
  REQUIRE(kept.size() > 1500);
  CHECK(kept.back().ns == std::to_string(15'000 - kept.size()));
}

TEST_CASE("a file that is damaged, foreign or newer is named and left alone") {
  const Folder folder;
  const auto good = ReadFile(kFixture, kMiB);
  const auto [bytes, sql, message] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"\n", "", "is not a podstall history"},
      {"namespace,workload\nshop,web\n", "", "is not a podstall history"},
      {"", "CREATE TABLE episodes (title)", "is not a podstall history"},
      {"", "PRAGMA journal_mode = WAL; CREATE TABLE notes (text)", "is not a podstall history"},
      {good, "PRAGMA user_version = 99", "is from a newer podstall: its schema is version 99"},
      {good, "DROP TABLE episodes", "is damaged"},
      {good.substr(0, good.size() / 2), "", "is damaged"},
      {good.substr(0, 1024) + std::string(good.size() - 1024, 'x'), "", "is damaged"},
  }));
  folder.Write("history.db", bytes);
  if (!sql.empty()) SQLite::Database(folder.settings.file, SQLite::OPEN_READWRITE).exec(sql);
  const auto before = folder.Bytes();
  const auto expected = Catch::Contains(folder.settings.file + " " + message);
  CHECK_THAT(ErrorOf([&] { folder.Record({Seen(0min, 1h, Outcome::kOngoing)}); }), expected);
  CHECK_THAT(ErrorOf([&] { std::ignore = folder.Read(); }), expected);
  CHECK(folder.Bytes() == before);
}

TEST_CASE("a writer notices when another upgrades the file") {
  const Folder folder;
  Store store(folder.settings);
  SQLite::Database(folder.settings.file, SQLite::OPEN_READWRITE).exec("PRAGMA user_version = 99");
  CHECK_THAT(ErrorOf([&] { store.Write({}, folder.now); }), Catch::Contains("newer podstall"));
}

TEST_CASE("an empty file is an empty history, and a missing folder is named") {
  Folder folder;
  folder.Write("history.db", "");
  CHECK(folder.Read().empty());
  CHECK(folder.Bytes().empty());
  folder.settings.file = folder.path() + "/missing/history.db";
  CHECK_THAT(ErrorOf([&] { folder.Record({}); }), Catch::Contains("its folder does not exist"));
}

TEST_CASE("the limits are read from the configuration") {
  CHECK(config::Parse("history: {file: h.db, maxAge: 7d, maxSize: 1Gi}", "c.yaml").history ==
        config::History{"h.db", 168h, 1024 * kMiB});
  for (const std::string bad :
       {"maxSize: 64", "maxSize: 64MB", "maxSize: -1Gi", "maxAge: 0s", "maxAge: 30"}) {
    CHECK_THAT(ErrorOf([&] { std::ignore = config::Parse("history: {" + bad + "}", "c.yaml"); }),
               Catch::Contains("history." + bad.substr(0, bad.find(':') + 1)));
  }
}

}  // namespace
}  // namespace podstall::test::store
