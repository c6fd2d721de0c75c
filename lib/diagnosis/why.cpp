#include "diagnosis/why.h"

#include <re2/re2.h>

#include "base/mask.h"
#include "base/text.h"
#include "diagnosis/reasons.h"
#include "model/redaction.h"

namespace podstall::diagnosis {
namespace {

using dependencies::Wait;
using logs::Fault;

constexpr size_t kMaxQuote = 500;

// An error, and where it was found.
struct Clue {
  enum class From : uint8_t { kEndedRun, kRunningLog, kProbe };
  logs::Error error;
  From from = From::kEndedRun;
  const model::Container* container = nullptr;
};

// A program goes on without its traces and metrics, however often it complains. And an unnamed server that
// cannot serve may be the program itself, answering its probe.
bool IsNoObstacle(const logs::Error& error) {
  static const LazyRE2 kHost{
      "otel|otlp|telemetry|jaeger|zipkin|tempo\\b|statsd|datadog|sentry|newrelic|\\bapm\\b|fluent|loki|"
      "logstash"};
  return (error.fault == Fault::kServerUnavailable && error.server.empty() && error.address.host.empty()) ||
         RE2::PartialMatch(error.address.host, *kHost) ||
         OneOf(PortText(error.address.port),
               {"4317", "4318", "6831", "8125", "8126", "9411", "14250", "14268"});
}

std::optional<logs::Error> ErrorOfMessage(const PodInput& c, const Patterns& patterns,
                                          const Finding& finding) {
  const auto* exit = c.pod.FindStatus(finding.container)->LatestExit();
  if (exit == nullptr || exit->message.empty() || !OneOf(exit->reason, {"Error", "Completed", ""}))
    return std::nullopt;
  const auto& text = exit->message.For(Audience::kRules);
  auto error = patterns.logs().Read(text, logs::Run::kEnded).error;
  const auto* details = DetailsOf(c.pod, finding.container);
  // Unless it may be the end of the log, the program has written it to say why.
  if (!error && details != nullptr && details->termination_message_policy != "FallbackToLogsOnError")
    return logs::Error{.quote = text, .of_connection = true};
  return error;
}

std::optional<logs::Error> ErrorOfProbe(const PodInput& c, const Patterns& patterns, const Finding& finding) {
  const auto* failure = FailureOfProbe(c, finding);
  const auto probe = ProbeOf(c.pod, finding.container, finding.cause).spec;
  if (failure == nullptr || !probe || !probe->exec) return std::nullopt;
  const std::string_view text = failure->message.For(Audience::kRules);
  auto error =
      patterns.logs().Read(text.substr(std::min(text.find(": ") + 2, text.size())), logs::Run::kEnded).error;
  if (!error) return std::nullopt;
  // The app's own port, socket or flag file is missing for as long as anything else keeps it from starting.
  const auto& host = error->address.host;
  const bool not_up =
      error->fault == Fault::kFileMissing || error->fault == Fault::kServerUnavailable ||
      ((host.empty() || IsLoopback(host) || host == c.pod.status.pod_ip) &&
       (error->fault == Fault::kConnectionRefused || error->fault == Fault::kConnectionTimedOut));
  if (not_up) error = logs::Error{.quote = error->quote, .of_connection = true};
  return error;
}

// The first that has a fault, or else the first of all.
std::optional<Clue> BestClue(const PodInput& c, const Patterns& patterns, const Finding& finding,
                             const logs::Reading* log) {
  const auto* spec = c.pod.FindContainer(finding.container);
  const bool ended = finding.holder != Holder::kProbe && finding.cause != Cause::kInitNotFinishing;
  std::vector<Clue> clues;
  const auto add = [&](std::optional<logs::Error> error, Clue::From from) {
    if (error) clues.push_back({*std::move(error), from, spec});
  };
  auto of_probe = ErrorOfProbe(c, patterns, finding);
  if (of_probe && of_probe->fault != Fault::kOther) add(of_probe, Clue::From::kProbe);
  // The message is this Pod's own, and the log may be a replica's.
  if (ended) add(ErrorOfMessage(c, patterns, finding), Clue::From::kEndedRun);
  if (log != nullptr && log->error && (ended || !IsNoObstacle(*log->error)))
    add(log->error, ended ? Clue::From::kEndedRun : Clue::From::kRunningLog);
  add(of_probe, Clue::From::kProbe);
  const auto best =
      std::ranges::find_if(clues, [](const Clue& it) { return it.error.fault != Fault::kOther; });
  return clues.empty() ? std::nullopt : std::optional(best != clues.end() ? *best : clues.front());
}

void Mask(const model::Pod& pod, logs::Error& error) {
  const auto secrets = SecretsOf(pod);
  for (auto* text : {&error.quote, &error.path, &error.name})
    *text = Printable(MaskedOutput(text->For(Audience::kStore), secrets), kMaxQuote);
  // A client that misreads a URL takes a piece of the password for the host.
  for (auto* name : {&error.address.host, &error.variable}) {
    if (std::ranges::any_of(secrets, [&](const std::string& it) { return !name->empty() && it == *name; }))
      name->clear();
  }
}

// The other container that this one only passes requests on to, or null.
const model::Container* Fronted(const PodInput& c, const Finding& finding, const std::optional<Clue>& clue) {
  const bool calls_own_pod =
      clue && clue->error.fault == Fault::kConnectionRefused && IsLoopback(clue->error.address.host);
  if (!calls_own_pod &&
      (clue || !OneOf(finding.container, {"queue-proxy", "oauth-proxy", "oauth2-proxy", "kube-rbac-proxy"})))
    return nullptr;
  std::vector<const model::Container*> others;
  for (const auto& other : ContainerViews(c.pod)) {
    if (other.name() == finding.container || !other.status->running) continue;
    const auto ports = other.spec->KnownPorts();
    if (calls_own_pod ? std::ranges::count(ports, clue->error.address.port) > 0 ||
                            (ports.empty() && finding.holder == Holder::kProbe)
                      : !OneOf(other.name(), {"istio-proxy", "linkerd-proxy"}))
      others.push_back(other.spec);
  }
  return others.size() == 1 ? others.front() : nullptr;
}

// Puts the host of the error first among the waits, and marks those that the error is not about.
void WeighWaits(const Failure& failure, Clue::From from, Finding& finding) {
  const auto& error = failure.error;
  const bool unreached = error.fault == Fault::kHostNotFound || error.fault == Fault::kConnectionRefused ||
                         error.fault == Fault::kConnectionTimedOut ||
                         error.fault == Fault::kServerUnavailable ||
                         (error.fault == Fault::kOther && error.of_connection);
  const auto host = unreached ? failure.host : "";
  const bool named = IsHostName(host) && error.fault != Fault::kOther;
  auto waits = finding.waits != nullptr ? *finding.waits : std::vector<Wait>();
  const bool ended = from == Clue::From::kEndedRun;
  for (auto& wait : waits) {
    const bool other_port = error.address.port > 0 && wait.port > 0 && wait.port != error.address.port;
    const bool elsewhere = !unreached || named || failure.host_withheld || IsLoopback(host) || other_port;
    // A container that runs on may log one thing, and hang on another.
    if (elsewhere && (ended || (!wait.called && error.fault != Fault::kOther)))
      wait.error = Wait::Error::kElsewhere;
  }
  const auto is_alias = [&](const auto& names) { return std::ranges::count(names, host) > 0; };
  if (named && std::ranges::none_of(failure.pod.host_aliases, is_alias)) {
    Wait confirmed{.name = host, .port = error.address.port, .called = true, .error = Wait::Error::kResolved};
    if (error.fault == Fault::kConnectionTimedOut && error.ip.empty())
      confirmed.error = Wait::Error::kTimedOut;
    if (error.fault == Fault::kHostNotFound) {
      confirmed.dns_only = true;
      confirmed.error =
          error.variant == logs::Variant::kNoResolver ? Wait::Error::kNoResolver : Wait::Error::kUnresolved;
    }
    if (const auto known = std::ranges::find(waits, host, &Wait::name);
        known != waits.end() && confirmed.port == 0)
      confirmed.port = known->port_unsure ? 0 : known->port;
    waits.insert(waits.begin(), std::move(confirmed));
  }
  // Whatever the name was, the DNS is at fault.
  if (host.empty() && error.fault == Fault::kHostNotFound && error.variant == logs::Variant::kNoResolver)
    waits.insert(waits.begin(), {.dns_only = true, .called = true, .error = Wait::Error::kNoResolver});
  if (const auto job = error.fault == Fault::kDatabaseMissing ? FailedMigration(failure) : ""; !job.empty())
    waits.insert(waits.begin(), {.kind = Wait::Kind::kJob, .name = job, .called = true});
  const auto is_ruled_out = [](const Wait& it) { return it.called && it.error == Wait::Error::kElsewhere; };
  if (std::ranges::any_of(waits, is_ruled_out) || (named && finding.cause != Cause::kInitNotFinishing)) {
    std::erase_if(finding.phrases, [](const Phrase& it) { return it.row == SubcauseNamed("Needs"); });
    finding.subject.clear();
  }
  if (!waits.empty()) finding.waits = std::make_shared<const std::vector<Wait>>(std::move(waits));
}

void GiveReason(Finding& finding, Phrase lead, Phrase reason) {
  finding.subcause = reason.row;
  finding.phrases.push_back(std::move(lead));
  finding.phrases.push_back(std::move(reason));
}

// The reason takes the place of the exit code and its guesses.
void GiveReasonOfExit(const PodInput& c, Finding& finding, Phrase reason) {
  const auto title = std::exchange(finding.phrases, {}).front().values.front();
  const bool ready = c.pod.FindStatus(finding.container)->ready;
  GiveReason(finding,
             finding.cause == Cause::kContainerFailed
                 ? PhraseOf("FailedBecause", title)
                 : PhraseOf("ExitsBecause", title, ready ? "exited" : "exits"),
             std::move(reason));
}

// The one Secret that the container mounts for TLS, or "".
std::string SecretForTls(const Failure& f) {
  static const LazyRE2 kTls{R"((?i)tls|ssl|cert|\bca\b|trust|pki)"};
  std::vector<std::string> secrets;
  for (const auto& mount : f.details.mounts) {
    const auto volume = std::ranges::find(f.pod.volumes, mount.volume, &model::VolumeDetails::name);
    if (volume != f.pod.volumes.end() && !volume->secret.empty() &&
        RE2::PartialMatch(volume->secret + " " + mount.path, *kTls))
      secrets.push_back(volume->secret);
  }
  return secrets.size() == 1 ? secrets.front() : "";
}

// Its sentence could only speak of "a server" or "a file", so the quote tells more.
bool NamesNothing(const logs::Error& error) {
  constexpr std::array kTiedToSpec{Fault::kOutOfMemory, Fault::kWrongArchitecture, Fault::kPortInUse};
  return error.address.host.empty() && error.address.port == 0 && error.server.empty() &&
         error.variable.empty() && error.path.empty() && error.name.empty() &&
         std::ranges::count(kTiedToSpec, error.fault) == 0;
}

void AddError(const PodInput& c, Clue clue, std::optional<Phrase> reason, Finding& finding) {
  static const model::PodDetails kNoPod;
  static const model::ContainerDetails kNoContainer;
  Mask(c.pod, clue.error);
  const auto* details = DetailsOf(c.pod, clue.container->name);
  const bool of_probe = clue.from == Clue::From::kProbe;
  Failure failure{
      c,
      *clue.container,
      details != nullptr ? *details : kNoContainer,
      c.pod.details ? *c.pod.details : kNoPod,
      clue.error,
      of_probe ? ProbeOf(c.pod, finding.container, finding.cause).details.command : UntrustedList(),
      HostOf(c, clue.error.address)};
  finding.quote = clue.error.quote;
  const auto is_waited_for = [&](const Wait& it) { return it.name == failure.host; };
  if (MayBePassword(failure) &&
      (finding.waits == nullptr || std::ranges::none_of(*finding.waits, is_waited_for))) {
    clue.error.address = {};
    clue.error.server.clear();
    failure.host.clear();
    failure.host_withheld = true;
  }
  WeighWaits(failure, clue.from, finding);
  if (!reason) reason = ServerReason(failure);
  if (!reason) reason = LocalReason(failure);
  const std::string who = of_probe                                    ? "the probe"
                          : clue.container->name == finding.container ? "it"
                                                                      : "container " + clue.container->name;
  if (!reason && clue.from != Clue::From::kEndedRun)
    return Add(finding, "RepeatedError", who, Seen(finding.quote));
  if (!reason) return Add(finding, "LastError", Seen(finding.quote));

  const bool is_vague = NamesNothing(clue.error) &&
                        std::ranges::count(reason->values, finding.quote, &Phrase::Value::seen) == 0;
  if (clue.from == Clue::From::kEndedRun && !HasPhrase(finding, SubcauseNamed("RestartsAll"))) {
    GiveReasonOfExit(c, finding, *std::move(reason));
  } else {
    const bool waits = finding.phrases.back().row == SubcauseNamed("WaitsFor");
    GiveReason(finding, waits ? PhraseOf("WaitsBut") : PhraseOf("KeepsReporting", who), *std::move(reason));
  }
  if (const auto secret = clue.error.fault == Fault::kCertificateRejected ? SecretForTls(failure) : "";
      !secret.empty())
    Add(finding, "CertificatesFrom", secret);
  if (is_vague) Add(finding, "LastError", Seen(finding.quote));
}

// Whether the container's own words can tell more than the cause does.
bool HasItsSay(const Finding& finding) {
  constexpr std::array kCauses{Cause::kContainerCrashing, Cause::kContainerFailed, Cause::kExitsImmediately,
                               Cause::kInitNotFinishing};
  // What has killed it from outside, or may have, is not in its log.
  const bool killed = finding.facts.exit_code == kKilled || finding.facts.exit_code == kTerminated ||
                      std::ranges::any_of(finding.phrases, [](const Phrase& it) {
                        return OneOf(RowOf(it.row).name, {"AtMemoryLimit", "NodeOutOfMemory", "MayBeKilled"});
                      });
  return finding.has_log && !killed &&
         (finding.holder == Holder::kProbe || std::ranges::count(kCauses, finding.cause) > 0);
}

}  // namespace

void AddWhy(const PodInput& c, const Patterns& patterns, Finding& finding) {
  const auto* status = c.pod.FindStatus(finding.container);
  if (status == nullptr || c.pod.FindContainer(finding.container) == nullptr || !HasItsSay(finding)) return;
  const auto* log = LogOf(c, *status, finding);
  auto clue = BestClue(c, patterns, finding, log);
  std::optional<Phrase> reason;
  if (const auto* other = Fronted(c, finding, clue)) {
    const auto* its_log = LogOf(c, *c.pod.FindStatus(other->name), finding);
    const int port = clue ? clue->error.address.port : 0;
    if (its_log != nullptr && its_log->error && !IsNoObstacle(*its_log->error)) {
      clue = {*its_log->error, Clue::From::kRunningLog, other};
    } else if (port > 0) {
      const bool elsewhere =
          its_log != nullptr && std::ranges::count(its_log->listens, port, &logs::Address::port) == 0;
      reason = PhraseOf("ConnectionRefused.Sibling", other->name, PortText(port),
                        elsewhere ? PortsText(its_log->listens) : "");
    }
  }

  auto probe = JudgeProbe(c, finding, log);
  const bool has_fault = clue && clue->error.fault != Fault::kOther;
  if (probe.reason && (probe.sure || !has_fault)) {
    std::erase_if(finding.phrases, [](const Phrase& it) { return it.row == SubcauseNamed("Needs"); });
    // An app that is slow to listen may be waiting for something.
    if (PublicName(probe.reason->row) != "ProbeTooEarly" &&
        probe.reason->row != SubcauseNamed("ProbeWrongPort.Undeclared"))
      finding.waits = {};
    finding.subject.clear();
    return GiveReason(finding, PhraseOf("ProbeFailsBecause"), *std::move(probe.reason));
  }
  if (probe.remark && !has_fault) {
    if (!RowOf(probe.remark->row).fix.empty()) finding.subcause = probe.remark->row;
    finding.phrases.insert(finding.phrases.begin() + 1, *std::move(probe.remark));
  }
  if (clue) AddError(c, *std::move(clue), std::move(reason), finding);
}

void DropText(logs::Reading& reading, const model::Pod* pod) {
  reading.context_end = std::min<size_t>(reading.context_end, 1);  // Only whether there was any output.
  if (!reading.error) return;
  auto& error = *reading.error;
  const auto& path = error.path.For(Audience::kStore);
  const auto mounts_it = [&](const model::ContainerDetails& it) { return MountOf(it, path) != nullptr; };
  const bool confirmed =
      pod != nullptr && pod->details && std::ranges::any_of(pod->details->containers, mounts_it);
  if (!confirmed && !path.empty()) error.path = path.starts_with('/') ? "/" : "";
  error.quote = error.name = Untrusted();
}

}  // namespace podstall::diagnosis
