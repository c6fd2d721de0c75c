#include <catch2/catch.hpp>
#include <random>

#include "sizing/overhead.h"
#include "sizing/recommend.h"
#include "specs.h"

using namespace podstall;
using namespace podstall::sizing;
using namespace podstall::test;

namespace {

constexpr int64_t kMi = 1 << 20;

Quantity Q(std::string_view text) { return Quantity::Parse(text).value(); }

// "migrate 250m 128Mi; seed 2 (QoSClass) 1Gi"
std::string Advice(const model::PodSpec& spec, const std::vector<model::LimitRule>& rules = {}) {
  std::string text;
  for (const auto& one : Recommend(spec, rules)) {
    text += (text.empty() ? "" : "; ") + one.container;
    for (const auto resource : kResources) {
      const auto& request = one.For(resource);
      text += " " + Format(resource, request.recommended);
      if (request.obstacle != Obstacle::kNone) text += " (" + std::string(Name(request.obstacle)) + ")";
    }
  }
  return text;
}

// Few distinct amounts, so that ties, zeros and equal requests and limits are common.
class RandomPods {
 public:
  explicit RandomPods(unsigned seed) : random_(seed) {}

  model::PodSpec Next() {
    pinned_percent_ = Pick<int>({0, 30, 90, 100});
    model::PodSpec spec;
    for (int i = Below(5); i >= 0; --i) {
      spec.init_containers.push_back(Container("init" + std::to_string(i)));
      if (Chance(30)) spec.init_containers.back().restart_policy = "Always";
    }
    for (int i = Below(3); i >= 0; --i) spec.containers.push_back(Container("app" + std::to_string(i)));
    if (Chance(20)) spec.overhead = Pair{"250m", "120Mi"}.Map();
    if (Chance(10))
      spec.resources = {Pair{"64", Pick<std::string>({"", "64Gi"})}.Map(), Pair{"64", ""}.Map()};
    return spec;
  }

  std::vector<model::LimitRule> Rules() {
    std::vector<model::LimitRule> rules;
    if (Chance(30))
      rules.push_back({.type = Pick<std::string>({"Container", "Pod"}), .min = Pair{"200m", "100Mi"}.Map()});
    if (Chance(30)) rules.push_back({.type = "Container", .max_ratio = Pair{"4", "2.5"}.Map()});
    return rules;
  }

 private:
  int Below(size_t bound) { return static_cast<int>(random_() % bound); }
  bool Chance(int percent) { return Below(100) < percent; }
  template <class Value>
  Value Pick(const std::vector<Value>& values) {
    return values[Below(values.size())];
  }

  model::Container Container(std::string name) {
    model::Container container{.name = std::move(name)};
    for (const auto resource : kResources) {
      const auto amount = [&] {
        return resource == Resource::kCpu ? Pick<std::string>({"0", "1m", "100m", "250m", "1", "1.5", "4"})
                                          : Pick<std::string>({"0", "100m", "64Mi", "100M", "1Gi", "1.5Gi"});
      };
      auto request = amount();
      auto limit = amount();
      if (Q(limit) < Q(request)) std::swap(request, limit);
      const bool pinned = Chance(pinned_percent_);
      if (pinned && limit == "0") limit = "2";
      const bool limited = pinned || Chance(50);
      if (limited) Set(container.resources.limits, resource, limit);
      if (limited || Chance(70)) Set(container.resources.requests, resource, pinned ? limit : request);
    }
    return container;
  }

  std::mt19937 random_;
  int pinned_percent_ = 0;
};

}  // namespace

TEST_CASE("quantities are read exactly") {
  const std::vector<std::pair<std::string, int64_t>> millis{
      {"0", 0},
      {"2", 2000},
      {"250m", 250},
      {"0.1", 100},
      {".5", 500},
      {"1.", 1000},
      {"+3", 3000},
      {"-1.5", -1500},
      {"1k", 1'000'000},
      {"1Ki", 1'024'000},
      {"1.5Gi", 1536 * kMi * 1000},
      {"1e3", 1'000'000},
      {"1E3", 1'000'000},
      {"12e-1", 1200},
      {"1e+2", 100'000},
      {"007", 7000},
      {"0e999999999999999999999", 0},
      // Rounded up, as the API server does.
      {"1n", 1},
      {"1500u", 2},
      {"0.0001", 1},
      {"1e-999999999999999999999", 1},
      {"0.1Ki", 102'400},
      {"0.3Mi", 314'572'800},
      {"1.0000000000000000000000000000000000000000001", 1001},
      {"0.0009765625Ki", 1000},
      {"0.00097656250000000000000000000000000000000001Ki", 1001}};
  for (const auto& [text, want] : millis) {
    INFO(text);
    CHECK(Q(text).Millis() == want);
  }
  CHECK(Q("1E").Units() == 1'000'000'000'000'000'000);
  CHECK(Q("9007199254740993").Units() == 9007199254740993);  // No double holds this.
  CHECK(Q("100m").Units() == 1);
  for (const char* huge :
       {"8Ei", "1e19", "1e999999999999", "99999999999999999999999999999999999999999999Ei"}) {
    INFO(huge);
    CHECK(Q(huge).Units() == INT64_MAX);
    CHECK((Q(huge) + Q(huge)).Millis() == INT64_MAX);
  }
  for (const char* bad : {"", "m", ".", "1K", "1KB", "1ki", "1Mb", "1 Gi", " 1", "1e", "1e1.5", "1e3m",
                          "1.2.3", "--1", "1,5", "0x10", "NaN"}) {
    INFO(bad);
    CHECK_FALSE(Quantity::Parse(bad));
  }
}

TEST_CASE("quantities are written so that they read back") {
  CHECK(Q("1.75").AsCores() == "1750m");
  CHECK(Q("2000m").AsCores() == "2");
  CHECK(Q("1.5Gi").AsBytes() == "1536Mi");
  CHECK(Q("5e8").AsBytes() == "500M");
  CHECK((Q("100M") + Q("64Mi")).AsBytes() == "167108864");
  CHECK((Q("1Ki") + Q("100m")).AsBytes() == "1024100m");
  CHECK(FormatCpu(0) == "0");
  CHECK(FormatMemory(0) == "0");
  CHECK(FormatMemory(896 * kMi) == "896Mi");
  CHECK(FormatMemory(167108864) == "159.4Mi");
  CHECK(FormatMemory(INT64_MAX) == "8.0Ei");
}

TEST_CASE("overhead is what ordinary init containers add to the effective request") {
  const auto app = App({"250m", "128Mi"});
  const auto migrate = Init("migrate", {"2", "1Gi"});
  const auto proxy = Sidecar("proxy", {"100m", "64Mi"});
  CHECK(InitOverhead(Spec({migrate}, {app})) == Amount{1750, 896 * kMi});
  CHECK(InitOverhead(Spec({Init("small", {"10m", "1Gi"})}, {app})) == Amount{0, 896 * kMi});
  CHECK(InitOverhead(Spec({migrate, Init("seed", {"3", ""})}, {app, app})) == Amount{2500, 768 * kMi});
  CHECK(InitOverhead(Spec({Sidecar("big", {"8", "8Gi"})}, {app})).IsZero());
  CHECK(InitOverhead(Spec({proxy, migrate}, {app})) == Amount{1750, 896 * kMi});
  CHECK(InitOverhead(Spec({migrate, proxy}, {app})) == Amount{1650, 832 * kMi});
  CHECK(InitOverhead(Spec({Init("odd", {"lots", "-1"})}, {app})).IsZero());

  auto spec = Spec({proxy, migrate}, {app});
  spec.overhead = Pair{"50m", ""}.Map();
  CHECK(EffectiveRequest(spec, Resource::kCpu) == Q("2150m"));
  CHECK(InitOverhead(spec) == Amount{1750, 896 * kMi});
  spec.resources.requests = Pair{"3", ""}.Map();
  CHECK(EffectiveRequest(spec, Resource::kCpu) == Q("3050m"));
  CHECK(InitOverhead(spec) == Amount{0, 896 * kMi});
}

TEST_CASE("sums of overhead stop at the largest number") {
  auto amount = InitOverhead(Spec({Init("greedy", {"1e30", "8Ei"})}, {App({})}));
  CHECK(amount == Amount{INT64_MAX, INT64_MAX});
  CHECK(amount.Times(3) == amount);
  CHECK((amount += {1, 1}) == Amount{INT64_MAX, INT64_MAX});
}

TEST_CASE("the recommendation is the highest request that costs nothing") {
  const auto app = App({"250m", "128Mi"});
  const auto proxy = Sidecar("proxy", {"100m", "64Mi"});
  CHECK(Advice(Spec({Init("a", {"2", "1Gi"})}, {app})) == "a 250m 128Mi");
  CHECK(Advice(Spec({Init("a", {"10m", ""})}, {app})) == "a 250m 128Mi");
  CHECK(Advice(Spec({Init("a", {"10m", "1Mi"}, {"50m", "1Gi"})}, {app})) == "a 50m 128Mi");
  CHECK(Advice(Spec({Init("a", {"2", "1Gi"}), proxy, Init("b", {"2", "1Gi"})}, {app})) ==
        "a 350m 192Mi; b 250m 128Mi");
  CHECK(Advice(Spec({proxy}, {app})).empty());

  const std::vector<std::string> exempt{"a"};
  const auto others = Recommend(Spec({Init("a", {"2", ""}), Init("b", {"2", ""})}, {app}), {}, exempt);
  REQUIRE(others.size() == 1);
  CHECK(others[0].index == 1);
}

TEST_CASE("a request stays as declared, with the reason") {
  const auto app = App({"250m", "128Mi"});
  const auto pinned_app = App({"250m", "128Mi"}, {"250m", "128Mi"});
  const auto big = Init("a", {"2", "1Gi"}, {"2", "1Gi"});

  CHECK(Advice(Spec({big}, {pinned_app})) == "a 2 (QoSClass) 1Gi (QoSClass)");
  CHECK(Advice(Spec({Init("a", {"1m", "1Mi"}, {"100m", "64Mi"})}, {pinned_app})) == "a 100m 1Mi (QoSClass)");
  CHECK(Advice(Spec({big}, {App({"", "128Mi"})})) == "a 2 (Zero) 128Mi");
  CHECK(Advice(Spec({Init("a", {})}, {App({})})) == "a 0 0");

  auto pod_level = Spec({big}, {app});
  pod_level.resources.requests = Pair{"2", ""}.Map();
  CHECK(Advice(pod_level) == "a 2 (PodLevelRequest) 128Mi");

  const auto spec = Spec({big}, {app});
  CHECK(Advice(spec, {{.type = "Container", .min = Pair{"251m", "128Mi"}.Map()}}) ==
        "a 2 (LimitRange) 128Mi");
  CHECK(Advice(spec, {{.type = "Container", .max_ratio = Pair{"8", "7"}.Map()}}) ==
        "a 250m 1Gi (LimitRange)");
  CHECK(Advice(spec, {{.type = "Pod", .min = Pair{"1", ""}.Map()}}) == "a 2 (LimitRange) 128Mi");
  CHECK(Advice(spec, {{.type = "Pod", .max_ratio = Pair{"", "2"}.Map()}}) == "a 250m 1Gi (LimitRange)");
  CHECK(Advice(spec, {{.type = "PersistentVolumeClaim", .min = Pair{"1", "1Gi"}.Map()}}) == "a 250m 128Mi");
  // Exactly on the ratio, which the API server's floating point takes for a hair above it.
  CHECK(Advice(Spec({Init("a", {"2007m", ""}, {"2007m", ""})}, {App({"1", ""})}),
               {{.type = "Container", .max_ratio = Pair{"2.007", ""}.Map()}}) == "a 2007m (LimitRange) 0");
}

TEST_CASE("QoS classes") {
  const Pair both{"1", "1Gi"};
  CHECK(Qos(Spec({Init("a", {})}, {App({"0", "0"})})) == QosClass::kBestEffort);
  CHECK(Qos(Spec({Init("a", {})}, {App(both, both)})) == QosClass::kBurstable);
  CHECK(Qos(Spec({Init("a", both, {"1000m", "1024Mi"})}, {App(both, both)})) == QosClass::kGuaranteed);
  auto spec = Spec({Init("a", {})}, {App({})});
  spec.resources = {both.Map(), both.Map()};
  CHECK(Qos(spec) == QosClass::kGuaranteed);
}

TEST_CASE("for random Pods, lowering alone raises nothing and frees as much") {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    INFO("seed " << seed);
    RandomPods pods(seed);
    const auto before = pods.Next();
    const auto rules = pods.Rules();
    const auto recommendations = Recommend(before, rules, {}, /*raise=*/false);
    auto lowered = before, sized = before;
    Apply(recommendations, lowered);
    Apply(Recommend(before, rules), sized);

    REQUIRE(Qos(lowered) == Qos(before));
    for (const auto resource : kResources) {
      REQUIRE((EffectiveRequest(lowered, resource) == EffectiveRequest(sized, resource)));
      for (const auto& one : recommendations)
        REQUIRE((one.For(resource).recommended <= one.For(resource).declared));
    }
  }
}

TEST_CASE("for random Pods, a recommendation is safe and final") {
  std::array<int, 5> obstacles{};
  std::array<int, 3> classes{};
  int lowered = 0;
  int raised = 0;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    INFO("seed " << seed);
    RandomPods pods(seed);
    const auto before = pods.Next();
    const auto rules = pods.Rules();
    const auto recommendations = Recommend(before, rules);
    auto after = before;
    Apply(recommendations, after);

    REQUIRE(Qos(after) == Qos(before));
    ++classes.at(static_cast<size_t>(Qos(before)));
    for (const auto& again : Recommend(after, rules)) REQUIRE_FALSE(again.Changes());

    auto restored = after;  // Only the requests of ordinary init containers may differ.
    for (size_t i = 0; i < before.init_containers.size(); ++i) {
      if (before.init_containers[i].IsSidecar()) continue;
      restored.init_containers[i].resources.requests = before.init_containers[i].resources.requests;
    }
    REQUIRE((restored == before));

    for (const auto resource : kResources) {
      REQUIRE((EffectiveRequest(after, resource) <= EffectiveRequest(before, resource)));
      for (const auto& one : recommendations) {
        const auto& request = one.For(resource);
        ++obstacles.at(static_cast<size_t>(request.obstacle));
        if (!request.Changes()) continue;
        ++(request.recommended < request.declared ? lowered : raised);
        const auto& resources = after.init_containers[one.index].resources;
        const auto limit = Find(resources.limits, resource);
        REQUIRE((Find(resources.requests, resource) == request.recommended));
        REQUIRE_FALSE(request.recommended.IsZero());
        REQUIRE((request.recommended <= limit.value_or(request.recommended)));

        // It costs nothing, and unless the limit caps it, a thousandth more would.
        auto alone = after;
        std::erase_if(alone.init_containers,
                      [&](const auto& c) { return !c.IsSidecar() && c.name != one.container; });
        const auto totals = AddUp(alone, resource);
        REQUIRE((totals.init_peak == totals.running ||
                 (totals.init_peak < totals.running && request.recommended == limit)));
      }
    }
  }
  for (const int seen : obstacles) CHECK(seen > 20);
  CHECK(classes[static_cast<size_t>(QosClass::kGuaranteed)] > 200);
  CHECK(std::min(lowered, raised) > 200);
}
