#include "kube/lease.h"

#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>
#include <random>
#include <utility>

#include "base/text.h"
#include "kube/client.h"
#include "kube/failure_log.h"
#include "kube/sleep.h"

namespace podstall::kube {
namespace {

using Clock = std::chrono::steady_clock;
using nlohmann::json;

// Half of the time in which SIGTERM must end the process.
constexpr Duration kReleaseTimeout = 1s;
// Candidates poll every 1 to 2.2 retry periods, as client-go's do.
constexpr double kPollJitter = 1.2;

// A Lease as the server sent it. It is written back whole, so that its labels and owners stay.
struct Lease {
  json object;
  std::optional<LeaseRecord> record;  // Empty if there is no such Lease yet.
};

// Throws json::exception.
Lease ParseLease(const std::string& body) {
  Lease lease{.object = json::parse(body)};
  const json& spec = lease.object.at("spec");
  const auto text = [&](const char* key) {
    return spec.contains(key) && spec[key].is_string() ? spec.value(key, "") : "";
  };
  lease.record = {.holder = text("holderIdentity"),
                  .duration = std::chrono::seconds(spec.value("leaseDurationSeconds", 0)),
                  .acquire_time = text("acquireTime"),
                  .renew_time = text("renewTime"),
                  .transitions = spec.value("leaseTransitions", 0)};
  return lease;
}

std::string WithRecord(json object, const LeaseRecord& record) {
  json& spec = object["spec"];
  spec["holderIdentity"] = record.holder;
  spec["leaseDurationSeconds"] = record.duration.count();
  spec["acquireTime"] = record.acquire_time.empty() ? record.renew_time : record.acquire_time;
  spec["renewTime"] = record.renew_time;
  spec["leaseTransitions"] = record.transitions;
  return object.dump(-1, ' ', false, json::error_handler_t::replace);
}

// The life of an elector's thread.
class Candidate {
 public:
  Candidate(Client& client, const LeaseOptions& options, std::atomic<Clock::time_point>& leads_until)
      : client_(client),
        options_(options),
        leads_until_(leads_until),
        leases_{.group = "coordination.k8s.io", .plural = "leases", .ns = options.ns},
        name_(Printable(options.ns + "/" + options.name)),
        election_(options.identity, options.lease_duration) {}

  void Run(const std::stop_token& stop) {
    do {
      Announce();
      Attempt(stop);
      Announce();
    } while (Sleep(Pause(), stop));
    leads_until_ = Clock::time_point{};
    if (leading_ && options_.on_change) options_.on_change(false);
    if (may_hold_) Release();
  }

 private:
  void Attempt(const std::stop_token& stop) {
    if (Clock::now() < allowed_at_) return;
    const auto lease = Read(stop);
    if (!lease) return;
    // The others count from when they see the write, which is later, so our lead ends before their wait.
    const auto before_write = Clock::now();
    const auto claim = election_.Claim(lease->record, before_write, Now());
    if (!claim) return StandBy(lease->record ? lease->record->holder : "");
    may_hold_ = true;
    if (!Write(*lease, *claim, stop)) return;
    Announce();  // A lead that lapsed during the write must be told, as another may have led meanwhile.
    leads_until_ = before_write + options_.renew_deadline;
    log_.Recovered("the Lease " + name_ + " can be written again");
  }

  void StandBy(const std::string& holder) {
    leads_until_ = Clock::time_point{};
    may_hold_ = false;
    log_.Recovered("the Lease " + name_ + " can be read again");
    if (holder != std::exchange(other_holder_, holder) && !holder.empty()) {
      spdlog::info("standing by: {} holds the Lease {}", Printable(holder, 253), name_);
    }
  }

  void Release() {
    // A stop token also bounds the wait for an exec plugin, which a request's timeout does not.
    const Deadline overdue(kReleaseTimeout);
    const auto lease = Read(overdue.token());
    const auto release = lease && lease->record ? election_.Release(*lease->record, Now()) : std::nullopt;
    if (release && Write(*lease, *release, overdue.token())) spdlog::info("released the Lease {}", name_);
  }

  std::optional<Lease> Read(const std::stop_token& stop) {
    Response response = client_.Send({.path = leases_.Path(options_.name),
                                      .timeout = RequestTimeout(),
                                      .keeps_timeout = true,
                                      .repeats = false},
                                     stop);
    if (response.status == 404) {
      Lease lease{.object = {{"apiVersion", "coordination.k8s.io/v1"}, {"kind", "Lease"}}};
      lease.object["metadata"]["name"] = options_.name;
      return lease;
    }
    try {
      if (response.ok()) return ParseLease(response.body);
    } catch (const json::exception&) {
      response = {.error = "the answer is not a Lease"};
    }
    if (!stop.stop_requested()) Report("get", response);
    return std::nullopt;
  }

  bool Write(const Lease& lease, const LeaseRecord& record, const std::stop_token& stop) {
    const bool exists = lease.record.has_value();
    const Response response = client_.Send({.method = exists ? "PUT" : "POST",
                                            .path = exists ? leases_.Path(options_.name) : leases_.Path(),
                                            .body = WithRecord(lease.object, record),
                                            .timeout = RequestTimeout(),
                                            .keeps_timeout = true},
                                           stop);
    const bool outrun = response.status == 409;
    if (!response.ok() && !outrun && !stop.stop_requested()) Report(exists ? "update" : "create", response);
    return response.ok();
  }

  void Report(const std::string& verb, const Response& response) {
    const Failure failure{verb, response.status, DescribeFailure(verb, leases_, response)};
    allowed_at_ = Clock::now() + response.retry_after;
    log_.Failed(failure);
    if (options_.on_failure) options_.on_failure(failure);
  }

  void Announce() {
    const bool leading = Clock::now() < leads_until_.load();
    if (leading == std::exchange(leading_, leading)) return;
    if (leading) {
      other_holder_.clear();
      spdlog::info("leading: holds the Lease {} as {}", name_, Printable(options_.identity));
    } else {
      spdlog::warn("no longer leading: the Lease {} was not renewed in time, or was taken", name_);
    }
    if (options_.on_change) options_.on_change(leading);
  }

  // Leaves a leader time for a second try, on a new connection, after one that hangs.
  [[nodiscard]] Duration RequestTimeout() const { return options_.renew_deadline / 2; }

  Duration Pause() {
    if (leading_)
      return std::min(options_.retry_period, std::chrono::ceil<Duration>(leads_until_.load() - Clock::now()));
    const double factor = std::uniform_real_distribution<double>(1, 1 + kPollJitter)(random_);
    return std::chrono::duration_cast<Duration>(options_.retry_period * factor);
  }

  Client& client_;
  const LeaseOptions& options_;
  std::atomic<Clock::time_point>& leads_until_;
  Resource leases_;
  std::string name_;
  Election election_;
  FailureLog log_;
  std::minstd_rand random_{std::random_device()()};

  bool leading_ = false;   // As last announced.
  bool may_hold_ = false;  // A write that got no answer can have made us the holder.
  std::string other_holder_;
  Clock::time_point allowed_at_;  // By the server's Retry-After.
};

}  // namespace

LeaderElector::LeaderElector(Client& client, LeaseOptions options)
    : client_(client), options_(std::move(options)) {}

void LeaderElector::Start() {
  thread_ = std::jthread(
      [this](const std::stop_token& stop) { Candidate(client_, options_, leads_until_).Run(stop); });
}

}  // namespace podstall::kube
