#include "base/delta.h"

#include <catch2/catch.hpp>
#include <random>
#include <vector>

#include "base/archive.h"
#include "base/weak_pool.h"

namespace podstall {

TEST_CASE("a Delta gives back its bytes, however its siblings drift") {
  std::mt19937 random(1);  // NOLINT(cert-*): the same bytes in every run.
  std::string bytes(1500, '\0');
  Delta::Base base;
  std::vector<std::pair<std::string, Delta>> kept;
  for (size_t i = 0; i < 500; ++i) {
    if (i % 100 == 99) bytes.resize(random() % 100'000);
    for (size_t changes = i % 50 * 20; changes > 0; --changes)
      bytes[random() % bytes.size()] = static_cast<char>(random());
    kept.emplace_back(bytes, Delta(std::to_string(i), bytes, base));
  }
  for (size_t i = 0; i < kept.size(); ++i) {
    CHECK(kept[i].second.label() == std::to_string(i));
    CHECK((kept[i].second.Bytes() == kept[i].first));
  }
  CHECK(Delta("", "", base).Bytes().empty());
  CHECK(Delta().Bytes().empty());
}

TEST_CASE("a weak pool finds what is still held, however much else came and went") {
  WeakPool<int> pool;
  const auto held = std::make_shared<const int>(7);
  pool[0] = held;
  for (size_t hash = 1; hash < 1000; ++hash) pool[hash] = std::make_shared<const int>(1);
  CHECK(pool[0].lock() == held);
  CHECK(pool[999].expired());
}

TEST_CASE("an archive gives back its values") {
  using Values = std::vector<std::pair<std::string, std::optional<int64_t>>>;
  Values values{{"", 7}, {std::string("a\0b", 3), std::nullopt}};
  std::string bytes;
  bool set = true;
  Archive{&bytes}(values, set);
  bytes += "rest";

  Values read;
  bool flag = false;
  Archive reader(bytes);
  reader(read, flag);
  CHECK((read == values && flag));
  CHECK(reader.unread() == "rest");
}

}  // namespace podstall
