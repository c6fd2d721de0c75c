// What is compared and printed of users' specs, in which secrets may stand.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/mask.h"
#include "base/near_miss.h"
#include "base/text.h"
#include "revisions/diff.h"
#include "revisions/pod_template.h"
#include "targets.h"

namespace podstall::fuzz {
namespace {

using nlohmann::json;

constexpr std::string_view kPlanted = "Zq7planted4Xw";

// What comes before the first newline, and the rest.
std::pair<std::string_view, std::string_view> Halves(std::string_view input) {
  const size_t end = std::min(input.find('\n'), input.size());
  return {input.substr(0, end), input.substr(std::min(end + 1, input.size()))};
}

}  // namespace

void CheckMask(std::string_view input) {
  const auto secrets = SecretsIn(input);
  Expect((Masked(input) == input) == secrets.empty(), "text changes if it holds a secret, and only then");
  for (const auto& secret : secrets) Expect(!secret.empty() && Contains(input, secret), "a secret is a part");
  if (Contains(input, "planted")) return;

  const std::string password(kPlanted);
  const auto [before, after] = Halves(input);
  for (const auto& use : {"postgres://shop:" + password + "@db/shop", "DB_PASSWORD=" + password}) {
    const auto text = std::string(before) + "\n" + use + "\n" + std::string(after);
    Expect(!Contains(Masked(text), password), "no text around a password uncovers it");
  }
  Expect(
      !Contains(MaskedOutput(std::string(before) + password + std::string(after), {&password, 1}), password),
      "a known secret is masked wherever it stands");
}

void CheckNearMiss(std::string_view input) {
  auto [absent, rest] = Halves(input);
  std::vector<std::string> names;
  for (std::string_view name; !rest.empty() && names.size() < 20; names.emplace_back(name)) {
    std::tie(name, rest) = Halves(rest);
    const size_t distance = EditDistance(absent, name);
    Expect(distance == EditDistance(name, absent), "a distance is the same both ways");
    Expect(distance <= std::max(absent.size(), name.size()), "no name is further than its length");
  }
  const auto near = NearMiss(absent, names);
  Expect(!near || (*near != absent && std::ranges::count(names, *near) > 0), "it is one of the other names");
  std::ranges::reverse(names);
  Expect(NearMiss(absent, names) == near, "the order of the names does not matter");
}

void CheckDiff(std::string_view input) {
  const auto [first, second] = Halves(input);
  const json from = json::parse(first, nullptr, /*allow_exceptions=*/false);
  json to = json::parse(second, nullptr, /*allow_exceptions=*/false);
  if (!from.is_object() || !to.is_object() || Contains(input, "planted")) return;
  Expect(revisions::Diff(from, from, revisions::Values::kHarmless).changes.empty(),
         "a template equals itself");
  Expect(revisions::Diff(from, to, revisions::Values::kHarmless).changes.empty() ==
             revisions::Diff(to, from, revisions::Values::kHarmless).changes.empty(),
         "two templates differ both ways or not at all");

  if (const json::json_pointer env("/spec/containers/0/env"); to.contains(env) && to[env].is_array())
    to[env].push_back({{"name", "DB_PASSWORD"}, {"value", kPlanted}});
  for (const auto& change : revisions::Diff(from, to, revisions::Values::kHarmless).changes) {
    for (const auto& text : {change.field, change.from, change.to}) {
      Expect(Printable(text) == text && text.size() <= 1024, "a change is one bounded line");
      Expect(!Contains(text, kPlanted), "a secret variable's value is masked");
    }
  }
}

void CheckDigest(std::string_view input) {
  const auto fields = [](std::string_view bytes) {
    return revisions::PodTemplate(model::Encoded{std::string(bytes)}).Fields();
  };
  const auto changes = [&](std::string_view newer) {
    return revisions::Diff(fields(input), fields(newer), revisions::Values::kImages).changes;
  };
  std::string edited(input);
  if (!edited.empty()) edited[static_cast<unsigned char>(edited.back()) * edited.size() / 256] ^= 1;
  if (input.starts_with('{') || edited.starts_with('{')) return;  // JSON is for CheckDiff.
  Expect(changes(input).empty(), "a template equals itself");
  for (const auto& change : changes(edited)) {
    for (const auto& text : {change.field, change.from, change.to})
      Expect(Printable(text) == text && text.size() <= 1024, "a change is one bounded line");
  }
}

Seeds MaskSeeds() {
  return {"dial postgres://shop:hunter2@db:5432/shop failed\nretrying",
          "shop:hunter2@tcp(db:3306)/shop jdbc:oracle:thin:scott/tiger@db",
          R"(OPTS="-Dpassword=x" --api-key 'a b' {"token": "abc", \"secret\":\"d\"})",
          "Authorization: Bearer abc123def456ghi\npassword: x, auth => 'y'",
          "mysql -h db -phunter2; redis-cli -a x; curl -u me:x https://host:5000/app@sha256:00",
          "DB_PASSWORD_FILE=/run/key=$(TOKEN) (using password: YES)"};
}

Seeds NearMissSeeds() {
  return {"fast-sdd\nfast-ssd\nstandard", "db\nshop-db\ndb-replica\nmq", "web-1\nweb-2\nweb_1\nWeb-1"};
}

Seeds DiffSeeds() {
  const std::string old =
      R"({"metadata":{"annotations":{"token":"a"}},"spec":{"containers":[{"name":"a","image":"a:1",)"
      R"("args":["--password","b"],"env":[{"name":"HOST","value":"db"}],"ports":[{"containerPort":80}]}]}})";
  const std::string newer =
      R"({"spec":{"containers":[{"name":"a","image":"a:2","env":[],"resources":{"limits":{"cpu":1}}},)"
      R"({"name":"b"}],"volumes":[{"name":"v","emptyDir":{}}],"tolerations":[{"key":"k"},{"key":"k"}]}})";
  return {old + "\n" + newer, newer + "\n" + old, old + "\n" + old, "{}\n" + old};
}

}  // namespace podstall::fuzz
