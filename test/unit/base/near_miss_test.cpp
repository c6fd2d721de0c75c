#include "base/near_miss.h"

#include <catch2/catch.hpp>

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

}  // namespace podstall
