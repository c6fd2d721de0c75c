#include "base/either.h"

#include <catch2/catch.hpp>

namespace podstall {

TEST_CASE("An Either frees what it owns, once, and never what it borrows") {
  using Counted = std::shared_ptr<int>;
  const auto count = std::make_shared<int>();
  int lent = 7;
  CHECK(Either<int, Counted>().borrowed() == nullptr);

  Either<int, Counted> either(&lent);
  CHECK(either.borrowed() == &lent);
  CHECK(either.owned() == nullptr);

  either = Either<int, Counted>(std::make_unique<Counted>(count));
  CHECK(either.borrowed() == nullptr);
  CHECK(*either.owned() == count);

  auto moved = std::move(either);
  CHECK(count.use_count() == 2);
  moved = Either<int, Counted>(&lent);
  CHECK(count.use_count() == 1);
}

}  // namespace podstall
