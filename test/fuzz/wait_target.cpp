#include <algorithm>

#include "base/text.h"
#include "targets.h"
#include "wait_cases.h"

namespace podstall::fuzz {

void CheckWaits(std::string_view input) {
  const std::vector<dependencies::Wait> found = dependencies::FindWaits(ReadInvocation(input));
  Expect(found.size() <= dependencies::kMaxWaits, "the waits are few");
  Expect(std::ranges::is_partitioned(found, &dependencies::Wait::called), "calls come first");
  for (const dependencies::Wait& wait : found) {
    Expect(!wait.name.empty() && Printable(wait.name + wait.ns) == wait.name + wait.ns,
           "names are printable");
    Expect(wait.port >= 0 && wait.port <= 65535, "a port is in range");
    Expect(std::ranges::count(found, wait) == 1, "no wait is repeated");
    if (wait.kind != dependencies::Wait::Kind::kHost) continue;
    Expect(wait.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == std::string::npos,
           "a host is only a name");
  }

  // Any bytes at all, but for the start of another URL, may be in a password.
  if (Contains(input, "://")) return;
  const std::string url = "postgres://shop:x" + std::string(input.substr(0, 200)) + "@db:5432/shop";
  for (const dependencies::Wait& wait : dependencies::FindWaits({.env = {{"DATABASE_URL", url}}})) {
    Expect(wait.name == "db" && wait.port == 5432, "no part of a password is taken for a host");
  }
}

Seeds WaitSeeds() {
  Seeds seeds;
  for (const WaitCase& wait_case : WaitCases()) seeds.push_back(wait_case.text);
  return seeds;
}

}  // namespace podstall::fuzz
