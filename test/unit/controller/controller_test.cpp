#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#include "controller/config_source.h"
#include "controller/inbox.h"
#include "controller/series.h"
#include "controller/write_queue.h"

using namespace podstall;
using namespace podstall::controller;
using diagnosis::Cause;
using diagnosis::Stage;
using Lines = std::vector<std::string>;

namespace {

constexpr WallTime kStart{24h * 365 * 50};

engine::Report PodOf(const std::string& workload, int number) {
  const auto name = workload + std::to_string(number);
  return {.kind = "Pod", .ns = "shop", .name = name, .uid = name, .workload = {"Deployment", workload}};
}

// Sends what may be sent at `now`. Each write is "POD event" or "POD CAUSE".
Lines Drain(WriteQueue& queue, WallTime now, bool events_fail = false) {
  Lines sent;
  while (auto write = queue.Take(now)) {
    sent.push_back(write->name + " " + (write->event ? "event" : write->annotations.cause));
    const bool fails = events_fail && write->event;
    queue.Finish(*write, fails ? std::optional<Duration>(0s) : std::nullopt, now);
  }
  return sent;
}

void AddStall(engine::MetricsSnapshot& metrics, const std::string& ns, Stage stage) {
  const auto name = std::to_string(metrics.workloads.size());
  metrics.stalls.push_back({.workload = metrics.workloads.size(),
                            .stage = stage,
                            .holder = {},
                            .cause = Cause::kContainerCrashing});
  metrics.pods.push_back({metrics.stalls.size() - 1, name});
  metrics.workloads.push_back({.ns = ns, .name = {"Deployment", name}, .stalled = true});
}

}  // namespace

TEST_CASE("only a Pod's newest annotations are written") {
  WriteQueue queue({});
  queue.Annotate(PodOf("web", 1), {.cause = "A"});
  queue.Annotate(PodOf("web", 1), {.cause = "B"});
  queue.Annotate(PodOf("web", 2), {.cause = "A"});
  queue.Gone("shop", "web2");
  auto first = queue.Take(kStart);
  REQUIRE(first);
  CHECK(first->annotations.cause == "B");

  queue.Annotate(PodOf("web", 1), {.cause = "C"});
  CHECK_FALSE(queue.Take(kStart));  // One at a time for each Pod.
  queue.Finish(*first, 0s, kStart);
  CHECK(Drain(queue, kStart + 1s) == Lines{"web1 C"});
  CHECK(queue.size() == 0);
}

TEST_CASE("a deleted Pod's Event is written, unless a backlog keeps live Pods waiting") {
  WriteQueue queue({.burst = 2000});
  const auto stall = [&](const std::string& workload) {
    REQUIRE(queue.AddEvent(PodOf(workload, 1), {.name = workload, .time = kStart}));
  };
  stall("early");
  queue.Gone("shop", "early1");
  CHECK(queue.TakeDropped() == 0);
  for (int i = 0; i < 1000; ++i) {
    const auto workload = std::to_string(i) + "-";
    stall(workload);
    queue.Gone("shop", workload + "1");
  }
  stall("live");
  const auto written = Drain(queue, kStart + 1h);
  CHECK(written.size() == 201);
  CHECK_THAT(written.front(), Catch::StartsWith("early1"));
  CHECK_THAT(written.back(), Catch::StartsWith("live1"));
}

TEST_CASE("each workload hears of one Pod before any hears of two") {
  WriteQueue queue({});
  for (int i = 1; i <= 3; ++i) queue.Annotate(PodOf("web", i), {.cause = "A"});
  queue.AddEvent(PodOf("db", 1), {.time = kStart});
  queue.Annotate(PodOf("db", 1), {.cause = "A"});
  queue.Annotate(PodOf("job", 1), {.cause = "A"});
  CHECK(Drain(queue, kStart) == Lines{"web1 A", "db1 event", "job1 A", "web2 A", "db1 A", "web3 A"});
}

TEST_CASE("writes stay under the rate") {
  WriteQueue queue({.per_second = 10, .burst = 5});
  for (int i = 0; i < 1000; ++i) queue.Annotate(PodOf("web", i), {});
  CHECK(Drain(queue, kStart).size() == 5);
  CHECK(queue.NextTime() == kStart + 100ms);
  size_t sent = 0;
  for (auto now = kStart; now <= kStart + 10s; now += 7ms) sent += Drain(queue, now).size();
  CHECK(sent == 99);
  CHECK(Drain(queue, kStart + 1h).size() == 5);
}

TEST_CASE("a write that is not queued counts against the same rate") {
  WriteQueue queue({.per_second = 10, .burst = 2});
  for (int i = 0; i < 100; ++i) queue.Annotate(PodOf("web", i), {});
  CHECK(queue.Reserve(kStart) == kStart);
  CHECK(Drain(queue, kStart).size() == 1);
  CHECK(queue.Reserve(kStart) == kStart + 100ms);
  CHECK(Drain(queue, kStart + 100ms).empty());
  CHECK(Drain(queue, kStart + 200ms).size() == 1);
}

TEST_CASE("Events are capped for each workload and cause") {
  WriteQueue queue({.events_per_workload = 2});
  CHECK(queue.AddEvent(PodOf("web", 1), {.time = kStart}));
  CHECK(queue.AddEvent(PodOf("web", 2), {.time = kStart}));
  CHECK_FALSE(queue.AddEvent(PodOf("web", 3), {.time = kStart + 9min}));
  CHECK(queue.AddEvent(PodOf("db", 1), {.time = kStart + 9min}));
  auto other_cause = PodOf("web", 4);
  other_cause.finding.cause = Cause::kOOMKilled;
  CHECK(queue.AddEvent(other_cause, {.time = kStart + 9min}));
  CHECK(queue.AddEvent(PodOf("web", 3), {.time = kStart + 10min}));
}

TEST_CASE("a refused Event backs off and does not hold up the annotation") {
  WriteQueue queue({});
  queue.AddEvent(PodOf("web", 1), {.time = kStart});
  queue.Annotate(PodOf("web", 1), {.cause = "A"});
  CHECK(Drain(queue, kStart, true) == Lines{"web1 event", "web1 A"});
  CHECK(Drain(queue, kStart + 1s, true) == Lines{"web1 event"});
  CHECK(queue.NextTime() == kStart + 3s);
  CHECK(Drain(queue, kStart + 3s) == Lines{"web1 event"});
  CHECK_FALSE(queue.NextTime());
}

TEST_CASE("a namespace with thousands of bare Pods neither delays another's writes nor takes its room") {
  WriteQueue queue({});
  size_t admitted = 0;
  for (int i = 0; i < 12'000; ++i) {
    auto bare = PodOf("bare" + std::to_string(i), 0);
    bare.ns = "loud";
    admitted += queue.AddEvent(bare, {.time = kStart}) ? 1 : 0;
    queue.Annotate(bare, {.cause = "A"});
  }
  CHECK(admitted == 10'000);
  REQUIRE(queue.AddEvent(PodOf("web", 1), {.time = kStart}));
  CHECK(queue.TakeDropped() == 2001);
  queue.Annotate(PodOf("web", 1), {.cause = "B"});
  const auto sent = Drain(queue, kStart);
  CHECK(sent.at(1) == "web1 event");
  CHECK(sent.at(3) == "web1 B");
}

TEST_CASE("a full family keeps what pages, and something of every namespace") {
  engine::MetricsSnapshot metrics;
  for (int i = 0; i < 300; ++i) AddStall(metrics, "loud", Stage::kCrashing);
  for (int i = 0; i < 50; ++i) AddStall(metrics, "loud", Stage::kInitError);
  for (int i = 0; i < 20; ++i) AddStall(metrics, "quiet", Stage::kCrashing);
  std::map<std::string, int> kept;
  MakeSeries(metrics, 100, [&](const prometheus::MetricFamily& family, size_t dropped) {
    CHECK(family.metric.size() == 100);
    CHECK(dropped == 270);
    if (family.name != "podstall_stalled_pods") return;
    for (const auto& sample : family.metric) ++kept[sample.label[0].value + " " + sample.label[3].value];
  });
  CHECK(kept ==
        std::map<std::string, int>{{"loud InitError", 50}, {"loud Crashing", 30}, {"quiet Crashing", 20}});
}

TEST_CASE("a large family is written in parts, under one heading") {
  engine::MetricsSnapshot metrics;
  for (int i = 0; i < 1000; ++i) AddStall(metrics, "shop", Stage::kCrashing);
  std::string text;
  MakeSeries(metrics, 900, [&](prometheus::MetricFamily family, size_t) {
    if (family.name == "podstall_stalled_pods") AppendText(std::move(family), text);
  });
  CHECK(std::ranges::count(text, '\n') == 902);
  CHECK(std::ranges::count(text, '#') == 2);
}

TEST_CASE("the inbox hands over everything in order, and stays bounded") {
  constexpr size_t kCount = 3000;
  Inbox inbox;
  std::vector<std::jthread> senders;
  for (size_t sender = 0; sender < 3; ++sender) {
    senders.emplace_back([&inbox, sender] {
      for (size_t i = 0; i < kCount; ++i) inbox.Push(watch::WatchEvent{sender * kCount + i});
    });
  }
  std::array<size_t, 3> taken{};
  bool in_order = true;
  size_t largest = 0;
  for (std::vector<Message> batch; taken != std::array{kCount, kCount, kCount} && inbox.Take(batch, 1s);) {
    largest = std::max(largest, batch.size());
    for (const auto& message : batch) {
      const size_t number = std::get<watch::WatchEvent>(message).watch;
      in_order = in_order && number % kCount == taken.at(number / kCount)++;
    }
  }
  inbox.Close();
  CHECK(in_order);
  CHECK(largest <= 128);
}

TEST_CASE("a changed configuration is taken up, and a bad one leaves the last good") {
  const auto path = std::filesystem::temp_directory_path() / ("podstall-config-" + std::to_string(getpid()));
  const auto save = [&](const char* text) { std::ofstream(path) << text; };
  save("writes: {burst: 1}");
  ConfigSource source(path, [](config::Config& config) { config.policy.stall_after = 30s; });
  const auto settle = [&] { return !source.Poll() && source.Poll(); };

  save("{writes: {burst: 2}, selector: a=b}");
  CHECK(settle());
  CHECK(source.current().writes.burst == 2);
  CHECK(source.current().policy.stall_after == 30s);
  CHECK(source.current().selector.empty());  // It takes a restart.

  save("writes: {brust: 3}");
  CHECK_FALSE(settle());
  CHECK_FALSE(source.ok());
  std::filesystem::remove(path);
  CHECK_FALSE(settle());
  CHECK(source.current().writes.burst == 2);

  save("writes: {burst: 4}");
  CHECK(settle());
  CHECK(source.ok());
  std::filesystem::remove(path);
}
