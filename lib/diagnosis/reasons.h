#pragma once

#include <map>

#include "base/text.h"
#include "diagnosis/causes.h"
#include "diagnosis/waited.h"

// The parts of AddWhy. Each ties an error to the Pod's spec and the cluster, in a row of catalogue_reasons.h.
namespace podstall::diagnosis {

// One container, and the error that it or its probe gives.
struct Failure {
  const PodInput& c;
  const model::Container& spec;
  const model::ContainerDetails& details;  // These two are blank if they are not known.
  const model::PodDetails& pod;
  const logs::Error& error;
  UntrustedList probe_command;  // Set if the error is a probe's.
  std::string host;             // HostOf() the error's address.
  bool host_withheld = false;   // The error has a host, which MayBePassword().

  [[nodiscard]] std::string Account() const {
    return c.pod.spec.service_account.empty() ? "default" : c.pod.spec.service_account;
  }
};

// A value of a sentence that only the user sees. Others get `instead`.
[[nodiscard]] inline Phrase::Value Seen(Untrusted text, std::string instead = "") {
  return {.text = std::move(instead), .seen = std::move(text)};
}
[[nodiscard]] inline std::string PortText(int port) { return port > 0 ? std::to_string(port) : ""; }
// False for an address, and for localhost.
[[nodiscard]] bool IsHostName(std::string_view host);
// "comes from key password of Secret db", or "" for a variable whose value is in the spec.
[[nodiscard]] std::string OriginOf(const model::EnvVar& variable);

// log_request.cpp. What the log of the run that matters says. Null if that has not been read; the finding
// then notes that it awaits it.
[[nodiscard]] const logs::Reading* LogOf(const PodInput& c, const model::ContainerStatus& status,
                                         Finding& finding);

// server_reasons.cpp. Empty for a fault that is not about a server.
[[nodiscard]] std::optional<Phrase> ServerReason(const Failure& failure);
// The variable in which the kubelet gives a Service's address: "MY_DB_PORT" for my-db.
[[nodiscard]] std::string LinkVariableOf(std::string_view service);
// The Services of the Pod's namespace that have `text` as their address or as that variable, by name.
using NamedServices = std::map<std::string_view, const model::Service*>;
[[nodiscard]] NamedServices ServicesKnownAs(const PodInput& c, const std::string& text);
// In lower case. For the address of a Service of the Pod's namespace, that Service's name.
[[nodiscard]] std::string HostOf(const PodInput& c, const logs::Address& address);
// The Job that should have made what the database lacks, and has failed; or "".
[[nodiscard]] std::string FailedMigration(const Failure& failure);

// withheld_host.cpp. A client that misreads a URL, or gets the wrong key of a Secret, looks a password up as
// a host. So where a Pod has secrets, a name that does not resolve is published only if an object or the spec
// confirms it.
[[nodiscard]] bool MayBePassword(const Failure& failure);

// local_reasons.cpp: files, ports, settings and the image. Empty for any other fault.
[[nodiscard]] std::optional<Phrase> LocalReason(const Failure& failure);
// Its command line, and the values of its variables.
[[nodiscard]] Untrusted StartText(const model::ContainerDetails& container);
// The mount that has `path`, or null.
[[nodiscard]] const model::VolumeMount* MountOf(const model::ContainerDetails& container,
                                                std::string_view path);

// probe_causes.cpp. What the kubelet's own error and the places where the app listens show of a failing
// probe.
struct ProbeVerdict {
  std::optional<Phrase> reason;
  bool sure = false;             // It holds whatever errors the log has.
  std::optional<Phrase> remark;  // For when nothing gives a reason.
};
// `log` is null if it has not been read.
[[nodiscard]] ProbeVerdict JudgeProbe(const PodInput& c, const Finding& finding, const logs::Reading* log);
// The newest failure of the probe that the finding blames, or null.
[[nodiscard]] const EventFact* FailureOfProbe(const PodInput& c, const Finding& finding);
// The ports of `listens`, as in "80 and 443".
[[nodiscard]] std::string PortsText(std::span<const logs::Address> listens);

}  // namespace podstall::diagnosis
