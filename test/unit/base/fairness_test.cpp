#include "base/fairness.h"

#include <catch2/catch.hpp>
#include <string>
#include <string_view>

namespace podstall {

TEST_CASE("a line waits only for those that formed before it, however many come later") {
  Turns<int, absl::btree_set<std::string>> turns;
  for (const char* item : {"a2", "a1", "a3"}) turns.insert(5, item);
  turns.insert(1, "b1");
  turns.insert(3, "withdrawn");
  turns.erase(3, "withdrawn");
  std::string taken;
  for (int later = 6; later < 9; ++later) {
    turns.insert(later, "c" + std::to_string(later));
    taken += turns.Take() + " ";
  }
  while (!turns.empty()) taken += turns.Take() + " ";
  CHECK(taken == "a1 b1 c6 a2 c7 c8 a3 ");
}

TEST_CASE("the largest holder is evicted from, but two never take turns at evicting each other") {
  Shares<std::string, int> shares;
  CHECK_FALSE(shares.ToEvictFor("quiet"));
  for (const int item : {1, 3, 2, 3}) shares.insert("loud", item);
  shares.insert("quiet", 9);
  CHECK(shares.size() == 4);
  CHECK(shares.ToEvictFor("quiet") == 3);
  CHECK_FALSE(shares.ToEvictFor("loud"));
  shares.erase("loud", 3);
  CHECK_FALSE(shares.ToEvictFor("quiet"));
  CHECK(shares.ToEvictFor("new") == 2);
}

TEST_CASE("what is urgent takes all the room but the part that is reserved") {
  struct Row {
    std::string_view ns;
    Need need = Need::kSpare;
    size_t depth = 0;
  };
  std::vector<Row> rows(100, {"quiet", Need::kSpare});
  rows.insert(rows.end(), 200, {"loud", Need::kUrgent});
  KeepFairly(rows, 100);
  CHECK(rows.size() == 100);
  CHECK(std::ranges::count(rows, "quiet", &Row::ns) == 5);
}

}  // namespace podstall
