#include "base/near_miss.h"

#include <catch2/catch.hpp>
#include <random>

namespace podstall {

TEST_CASE("a near miss is one slip away, or the name with a prefix, and is the only such") {
  using Names = std::vector<std::string>;
  const auto [absent, names, near] = GENERATE(table<std::string, Names, std::string>({
      {"fast-sdd", {"slow", "fast-ssd"}, "fast-ssd"},
      {"postgers", {"postgres"}, "postgres"},
      {"DB_PASSWORD", {"db-password"}, "db-password"},
      {"db", {"shop-db"}, "shop-db"},
      {"db", {"mq"}, ""},
      {"db", {"shop-db", "blog-db"}, ""},
      {"data-db-0", {"data-db-1"}, ""},
      {"queue", {"cache"}, ""},
  }));
  CHECK(NearMiss(absent, names).value_or("") == near);
}

TEST_CASE("an index offers every name that is close, and few of many that are not") {
  std::mt19937 random(1);
  const std::string alphabet = GENERATE("ab-", "abcD01-_.", "abcdefghijklmnopqrstuvwxyz0123456789-");
  const auto letter = [&] { return alphabet[random() % alphabet.size()]; };
  std::vector<std::string> names(150);
  for (auto& name : names) std::generate_n(std::back_inserter(name), 1 + random() % 20, letter);
  const NameIndex index(std::vector<std::string_view>(names.begin(), names.end()));

  size_t offered = 0, close = 0;
  for (auto absent : names) {
    for (int slips = 0; slips < 3; ++slips) {
      const size_t at = random() % absent.size();
      const auto slip = random() % 5;
      if (slip == 0) absent[at] = letter();
      if (slip == 1) absent.insert(at, 1, letter());
      if (slip == 2 && absent.size() > 1) absent.erase(at, 1);
      if (slip == 3 && at > 0) std::swap(absent[at - 1], absent[at]);
      if (slip == 4) absent = random() % 2 == 0 ? "shop-" + absent : absent.substr(0, absent.find('-', 1));
      const auto candidates = index.Candidates(absent);
      offered += candidates.size();
      for (const auto& name : names) {
        if (name != absent && !NearMiss(absent, std::span(&name, 1))) continue;
        ++close;
        INFO(absent << " is close to " << name);
        REQUIRE(std::ranges::count(candidates, name) > 0);
      }
    }
  }
  CHECK(close > names.size());
  if (alphabet.size() > 30) CHECK(offered < 2 * close);
}

}  // namespace podstall
