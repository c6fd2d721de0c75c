#include <atomic>
#include <catch2/catch.hpp>
#include <set>

#include "base/text.h"
#include "controller/log_fetcher.h"
#include "kube/sleep.h"

namespace podstall::test::log_reads {
namespace {

using controller::LogQueue;
using logs::Fault;
using state::LogRequest;
using Result = LogQueue::Result;
using Seconds = std::vector<int64_t>;

constexpr WallTime kBegin{24h * 365 * 50};

LogRequest FailedRun(const std::string& ns, const std::string& workload, int replica, WallTime at) {
  const auto pod = workload + "-" + std::to_string(replica);
  return {.ns = ns,
          .pod = pod,
          .uid = pod,
          .container = "app",
          .ended = true,
          .alike = state::KeyOf(ns, workload),
          .since = at,
          .workload = {"Deployment", workload}};
}

// A queue with a clock, and a server that answers at once.
struct Driven {
  void Fail(const std::string& workload, int replica = 0, const std::string& ns = "shop") {
    queue.Want(FailedRun(ns, workload, replica, now), now);
  }

  // Each second, the Pods do what `meanwhile` says.
  void Pass(
      Duration duration, const std::function<void()>& meanwhile = [] {}) {
    for (const WallTime end = now + duration; now < end; now += 1s) {
      meanwhile();
      while (const auto request = queue.Take(now)) {
        asked.push_back(*request);
        times.push_back((now - kBegin) / 1s);
        queue.Finish(*request, result(*request), {.error = logs::Error{.fault = fault}}, now);
      }
    }
  }

  WallTime now = kBegin;
  std::function<Result(const LogRequest&)> result = [](const LogRequest&) { return Result::kOk; };
  Fault fault = Fault::kDiskFull;
  std::vector<LogRequest> asked;
  Seconds times, answers, empty_answers;
  size_t capacity = 1000;
  LogQueue queue{[this](const LogRequest&, const logs::Reading& reading, WallTime) {
                   (reading.error ? answers : empty_answers).push_back((now - kBegin) / 1s);
                 },
                 capacity};
};

TEST_CASE("one log is read for all replicas, and no other until a run fails again") {
  Driven logs;
  for (int replica = 0; replica < 50; ++replica) logs.Fail("web", replica);
  logs.Pass(1h);
  CHECK(logs.times == Seconds{0});
  CHECK(logs.answers == Seconds{0});
  CHECK(logs.queue.size() == 0);
}

TEST_CASE("a group has one read at a time, and a run that fails meanwhile is read later") {
  Driven logs;
  logs.Fail("web");
  const auto first = logs.queue.Take(logs.now).value();
  logs.now += 3s;
  logs.Fail("web", 1);
  logs.Pass(1s);
  CHECK(logs.times.empty());
  logs.queue.Finish(first, Result::kOk, {}, logs.now);
  logs.Pass(1h);
  CHECK(logs.times == Seconds{60});
  CHECK(logs.asked.at(0).pod == "web-1");
}

TEST_CASE("replicas that keep failing are read ever less often, until the answer changes") {
  Driven logs;
  logs.Pass(1000s, [&] { logs.Fail("web"); });
  logs.fault = Fault::kHostNotFound;
  logs.Pass(500s, [&] { logs.Fail("web"); });
  CHECK(logs.times == Seconds{0, 60, 180, 420, 900, 1380, 1440});
}

TEST_CASE("the log of a run that goes on is read each minute, for as long as a reader looks") {
  Driven logs;
  std::vector runs{FailedRun("shop", "hangs", 0, logs.now), FailedRun("shop", "crashed", 0, logs.now),
                   FailedRun("shop", "starts", 0, logs.now)};
  runs[0].ended = runs[2].ended = false;
  logs.queue.Want(runs[0], logs.now);
  logs.queue.Want(runs[1], logs.now);
  logs.Pass(200s, [&] { logs.queue.Refresh(runs, logs.now); });
  logs.Pass(1h);
  CHECK(logs.times == Seconds{0, 0, 60, 120, 180});
  CHECK(logs.asked.back().pod == "hangs-0");
}

TEST_CASE("logs are read at a limited rate, and a namespace does not wait for another's many") {
  Driven logs;
  for (int workload = 0; workload < 500; ++workload) logs.Fail(std::to_string(workload), 0, "loud");
  logs.Pass(10s);
  CHECK(logs.asked.size() == 10 + 9 * 5);
  logs.Fail("web", 0, "quiet");
  logs.Pass(1s);
  CHECK(std::ranges::count(logs.asked, "quiet", &LogRequest::ns) == 1);
  logs.Pass(2min);
  CHECK(logs.asked.size() == 501);
}

TEST_CASE("a full queue of logs makes room for another namespace") {
  Driven logs{.capacity = 20};
  for (int workload = 0; workload < 500; ++workload) logs.Fail(std::to_string(workload), 0, "loud");
  logs.Fail("web", 0, "quiet");
  CHECK(logs.queue.size() == 20);
  logs.Pass(1min);
  CHECK(std::ranges::count(logs.asked, "quiet", &LogRequest::ns) == 1);
}

TEST_CASE("another replica is tried when a Pod is gone or its node is down") {
  Driven logs;
  const auto failure = GENERATE(Result::kGone, Result::kError);
  logs.result = [&](const LogRequest& request) { return request.pod == "web-1" ? failure : Result::kOk; };
  logs.Fail("web", 0);
  logs.Fail("web", 1);
  logs.Pass(1h);
  CHECK(logs.times == Seconds{0, 5});
  CHECK(logs.answers == Seconds{5});
  CHECK(logs.empty_answers.empty());
}

TEST_CASE("a log that cannot be had is answered as empty, and given up in the end") {
  Driven logs;
  logs.result = [](const LogRequest&) { return Result::kError; };
  logs.Fail("web");
  logs.Pass(1h);
  CHECK(logs.times == Seconds{0, 5, 25, 105, 425, 905});
  CHECK(logs.empty_answers.at(0) == 105);
  CHECK(logs.queue.size() == 0);
}

TEST_CASE("failed reads leave a reading alone for as long as it stands") {
  Driven logs;
  logs.Fail("web");
  logs.Pass(1s);
  logs.result = [](const LogRequest&) { return Result::kError; };
  logs.Fail("web");
  logs.Pass(1h);
  CHECK(logs.empty_answers == Seconds{965});
}

TEST_CASE("a namespace that refuses is asked seldom, until it allows") {
  Driven logs;
  logs.result = [](const LogRequest& request) {
    return request.ns == "shop" ? Result::kForbidden : Result::kOk;
  };
  const auto all_fail = [&] {
    for (int workload = 0; workload < 20; ++workload) logs.Fail(std::to_string(workload));
  };
  logs.Fail("web", 0, "open");
  logs.Pass(10min, all_fail);
  CHECK(std::ranges::count(logs.asked, "shop", &LogRequest::ns) == 4);
  CHECK(logs.answers.size() == 1);
  CHECK(logs.empty_answers.size() >= 20);

  logs.result = [](const LogRequest&) { return Result::kOk; };
  logs.asked.clear();
  logs.Pass(10min, all_fail);
  std::set<std::string> read;
  for (const auto& request : logs.asked) read.insert(request.pod);
  CHECK(read.size() == 20);
}

TEST_CASE("logs that hang hold up neither another's nor the shutdown, and new patterns are applied") {
  std::atomic<int> hanging = 0;
  const auto send = [&](const kube::Request& request, const std::stop_token& stop) -> kube::Response {
    if (Contains(request.path, "/quiet/")) return {200, "2026-01-01T00:00:00Z the ledger is shut\n"};
    ++hanging;
    (void)kube::Sleep(24h, stop);
    --hanging;
    return {.error = "stopped"};
  };
  controller::Inbox inbox;
  controller::Instruments instruments;
  std::vector<Fault> answers;
  {
    controller::LogFetcher fetcher(send, inbox, instruments,
                                   [&](const LogRequest&, const logs::Reading& reading, WallTime) {
                                     answers.push_back(reading.error ? reading.error->fault : Fault::kOther);
                                   });
    const auto await_answer = [&] {
      std::vector<controller::Message> batch;
      for (const size_t before = answers.size(); answers.size() == before;) {
        fetcher.Advance(Now());
        inbox.Take(batch, 50ms);
        for (const auto& message : batch) std::get<controller::Task>(message)();
      }
    };
    const std::string reads = "evidence: {logs: true}\n";
    fetcher.Configure(config::Parse(reads, "c.yaml"));
    for (int workload = 0; workload < 100; ++workload)
      fetcher.Want(FailedRun("loud", std::to_string(workload), 0, kBegin), Now());
    fetcher.Advance(Now());
    while (hanging < 10) std::this_thread::yield();
    fetcher.Want(FailedRun("quiet", "web", 0, kBegin), Now());
    await_answer();
    fetcher.Configure(
        config::Parse(reads + "logPatterns: [{pattern: is shut, subcause: ServerUnavailable}]", "c.yaml"));
    await_answer();
    CHECK(hanging >= 10);
  }
  CHECK(hanging == 0);
  CHECK(answers == std::vector{Fault::kOther, Fault::kServerUnavailable});
  CHECK(instruments.log_requests.Add({{"result", "ok"}}).Value() == 2);
}

}  // namespace
}  // namespace podstall::test::log_reads
