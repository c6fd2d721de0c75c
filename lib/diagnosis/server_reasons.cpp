#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include "base/text.h"
#include "dependencies/address.h"
#include "diagnosis/hints.h"
#include "diagnosis/reasons.h"

namespace podstall::diagnosis {
namespace {

using logs::Fault;
using logs::Variant;
using model::Service;

bool IsCloud(std::string_view server) { return OneOf(server, {"AWS", "Google Cloud", "Azure"}); }

// The Service that `host` is meant to name, whether or not that exists.
std::optional<ServiceName> ServiceMeant(const Failure& f, const std::string& host) {
  if (!IsHostName(host)) return std::nullopt;
  for (const auto& name : ServiceNamesOf(host, f.c.pod.meta.ns)) {
    if (name.certain || f.c.view.Get<Service>(name.ns, name.service)) return name;
  }
  return std::nullopt;
}

// The Pod's own tenant reads its sentence, so that tells nothing of other namespaces.
state::Lookup<Service> OwnService(const Failure& f, const std::optional<ServiceName>& name) {
  return name && name->ns == f.c.pod.meta.ns ? f.c.view.Get<Service>(name->ns, name->service)
                                             : state::Lookup<Service>{};
}

std::string ServerText(const Failure& f, std::string_view unknown = "a server") {
  const auto& host = f.host;
  const auto& kind = f.error.server;
  if (host.empty() || IsLoopback(host))
    return kind.empty() ? std::string(unknown) : kind == "Kubernetes" ? "the Kubernetes API" : kind;
  const auto name = f.pod.UsesClusterDns() ? ServiceMeant(f, host) : std::nullopt;
  if (!name || f.c.view.Get<Service>(name->ns, name->service).absent()) return "host " + host;
  return fmt::format("{}Service {}{}", name->pod.empty() ? "" : "Pod " + name->pod + " of ",
                     name->ns == f.c.pod.meta.ns ? "" : name->ns + "/", name->service);
}

// Where a Service of the Pod's namespace sends the port of the error, if that is another port.
std::string TargetPort(const Failure& f) {
  const auto service = OwnService(f, ServiceMeant(f, f.host));
  if (!service || service->IsHeadless()) return "";
  const auto port = std::ranges::find(service->ports, f.error.address.port, &model::ServicePort::port);
  return port == service->ports.end() || port->target.text == PortText(port->port) ? "" : port->target.text;
}

Phrase HostReason(const Failure& f) {
  const auto& host = f.host;
  const auto named = host.empty() ? "a host" : "host " + host;
  const auto name = ServiceMeant(f, host);
  const auto service = OwnService(f, name);
  if (!f.pod.UsesClusterDns() && (service || Contains(host, ".svc"))) {
    return PhraseOf("HostNotFound.DnsPolicy", host,
                    OneOf(f.pod.dns_policy, {"Default", "None"}) ? "dnsPolicy " + f.pod.dns_policy
                                                                 : "hostNetwork and dnsPolicy ClusterFirst");
  }
  // A DNS that cannot reach its upstream servers fails for every name that it does not know.
  const auto near = service.absent() ? CloseName<Service>(f.c.view, name->ns, name->service) : "";
  if (f.error.variant == Variant::kNoResolver && near.empty())
    return PhraseOf("HostNotFound.NoResolver", named);
  if (f.host_withheld) return PhraseOf("HostNotFound.Withheld");
  if (service.absent()) return PhraseOf("HostNotFound.NoService", host, near);
  if (!service || service->IsHeadless() || !service->external_name.empty() || !name->pod.empty())
    return PhraseOf("HostNotFound", named, "");
  const auto* exit = f.c.pod.FindStatus(f.spec.name)->LatestExit();
  if (exit != nullptr && exit->finished && service->meta.created >= exit->started)
    return PhraseOf("HostNotFound.NewService", host);
  const auto domain = host.find(".svc.");
  if (domain == std::string::npos) return PhraseOf("HostNotFound", named, name->service);
  return PhraseOf("HostNotFound.Domain", host, name->service, host.substr(domain + std::strlen(".svc.")));
}

// Keeps those that pass, if any does. Returns whether one did.
bool Narrow(std::vector<const model::EnvVar*>& variables, auto passes) {
  if (std::ranges::none_of(variables, passes)) return false;
  std::erase_if(variables, std::not_fn(passes));
  return true;
}

// Whether a variable's name shows that it is for this server.
bool IsForServer(const Failure& f, const std::string& variable) {
  static const LazyRE2 kDatabase{"(?i)sql|maria|mongo|oracle|cassandra|clickhouse"};
  static const LazyRE2 kOfDatabase{"_(?:DB|DATA(?:BASE|SOURCE)|SQL|JDBC|MARIA|MYSQL)"};
  const auto words = "_" + absl::AsciiStrToUpper(variable);
  const auto& server = f.error.server;
  for (const auto& name : {server, f.host}) {
    const auto word = name.substr(0, std::min(name.find_first_of(" .-"), size_t{5}));
    if (word.size() > 1 && Contains(words, "_" + absl::AsciiStrToUpper(word))) return true;
  }
  return (RE2::PartialMatch(server, *kDatabase) && RE2::PartialMatch(words, *kOfDatabase)) ||
         (server == "PostgreSQL" && words.starts_with("_PG")) ||
         (server == "RabbitMQ" && (Contains(words, "AMQP") || Contains(words, "BROKER")));
}

// Where the container takes its credentials for the server from, or "" if that is not clear.
std::string CredentialsOrigin(const Failure& f) {
  // Wider than LooksSecret: a variable that names the password's file, or the login, counts too.
  static const LazyRE2 kSecretName{"(?i)pass|pwd|secret|token|key|credential|auth"};
  static const LazyRE2 kAddressName{"(?i)ur[li]|dsn|conn"};
  static const LazyRE2 kPlainName{"(?i)(?:(?:app|user|admin|root)_)?pass(?:word|wd)?"};
  std::vector<const model::EnvVar*> variables;
  for (const auto& it : f.details.env) {
    if (RE2::PartialMatch(it.name, *kSecretName) ||
        (it.from && !it.from->secret.empty() && RE2::PartialMatch(it.name, *kAddressName)))
      variables.push_back(&it);
  }
  const auto probe = Join(f.probe_command.For(Audience::kRules), " ");
  const bool known =
      Narrow(variables, [&](const model::EnvVar* it) { return Mentions(probe, it->name); }) ||
      Narrow(variables, [&](const model::EnvVar* it) { return IsForServer(f, it->name); }) ||
      Narrow(variables, [&](const model::EnvVar* it) { return RE2::FullMatch(it->name, *kPlainName); });
  if (!known) {
    std::vector<std::string> secrets;
    for (const auto& source : f.details.env_from) {
      if (!source.secret.empty()) secrets.push_back(source.secret);
    }
    return secrets.size() == 1 ? "may come from Secret " + secrets.front() : "";
  }
  Narrow(variables, [&](const model::EnvVar* it) { return RE2::PartialMatch(it->name, *kSecretName); });
  const auto& first = *variables.front();
  if (variables.size() == 1) return first.from ? OriginOf(first) : "comes from variable " + first.name;
  const auto secret_of = [](const model::EnvVar* it) { return it->from ? it->from->secret : ""; };
  const auto secret = secret_of(&first);
  return !secret.empty() && std::ranges::all_of(variables, [&](auto* it) { return secret_of(it) == secret; })
             ? "comes from Secret " + secret
             : "";
}

Phrase CredentialsReason(const Failure& f) {
  static const LazyRE2 kByPassword{"(?i)sql|maria|mongo|redis|rabbit|oracle|cassandra|clickhouse|bouncer"};
  const bool password = RE2::PartialMatch(f.error.server, *kByPassword);
  if (f.error.variant != Variant::kNoneSent)
    return PhraseOf("CredentialsRejected", ServerText(f), password ? "password" : "login",
                    CredentialsOrigin(f));
  if (f.error.server == "Kubernetes") return PhraseOf("CredentialsRejected.NoToken", f.Account());
  if (IsCloud(f.error.server)) return PhraseOf("CredentialsRejected.NoIdentity", f.error.server, f.Account());
  return PhraseOf("CredentialsRejected.NoneSent", ServerText(f), password ? "a password" : "authentication");
}

Phrase CertificateReason(const Failure& f) {
  switch (f.error.variant) {
    case Variant::kExpired:
      return PhraseOf("CertificateRejected.Expired", ServerText(f));
    case Variant::kUnknownAuthority:
      return PhraseOf("CertificateRejected.Authority", ServerText(f));
    case Variant::kWrongName:
      return PhraseOf("CertificateRejected.Name", ServerText(f));
    default:
      return PhraseOf("CertificateRejected", ServerText(f), Seen(f.error.quote));
  }
}

Phrase AccessReason(const Failure& f) {
  const auto& [verb, resource, group, ns] = f.error.request;
  if (verb.empty() || resource.empty()) {
    const bool by_account = IsCloud(f.error.server) || Contains(f.error.server, "Kubernetes");
    return PhraseOf("AccessDenied", ServerText(f), by_account ? f.Account() : "", Seen(f.error.quote));
  }
  const auto resources = group.empty() ? resource : resource + "." + group;
  if (ns.empty()) return PhraseOf("AccessDenied.Cluster", f.Account(), verb, resources);
  return PhraseOf(
      "AccessDenied.Kubernetes", f.Account(), verb, resources,
      ns == f.c.pod.meta.ns ? Phrase::Value{"its namespace"} : Seen("namespace " + ns, "another namespace"));
}

Phrase UnavailableReason(const Failure& f) {
  const auto variant = f.error.variant;
  return PhraseOf("ServerUnavailable", ServerText(f),
                  variant == Variant::kFull       ? "is full"
                  : variant == Variant::kReadOnly ? "is read-only"
                  : variant == Variant::kStarting ? "is not ready"
                                                  : "cannot serve",
                  Seen(f.error.quote));
}

Phrase DatabaseReason(const Failure& f) {
  const auto& name = f.error.name.For(Audience::kStore);
  const bool part = f.error.variant != Variant::kDatabase && f.error.variant != Variant::kUser;
  const std::string what = f.error.variant == Variant::kUser ? "user" : "database";
  const auto missing =
      part ? Seen(name.empty() ? "" : "\"" + name + "\"", "a table or other object that it uses")
           : Seen(name.empty() ? "" : what + " " + name, "its " + what);
  return PhraseOf("DatabaseMissing", missing, ServerText(f, "its server"), FailedMigration(f));
}

}  // namespace

bool IsHostName(std::string_view host) {
  return dependencies::IsDnsName(host) && !IsLoopback(std::string(host)) &&
         !ParseNumber<int>(host.substr(host.rfind('.') + 1));
}

std::string OriginOf(const model::EnvVar& variable) {
  if (!variable.from || variable.from->key.empty()) return "";
  const auto& from = *variable.from;
  return fmt::format("comes from key {} of {}", from.key,
                     from.secret.empty() ? "ConfigMap " + from.config_map : "Secret " + from.secret);
}

std::string LinkVariableOf(std::string_view service) {
  return absl::StrReplaceAll(absl::AsciiStrToUpper(std::string(service)), {{"-", "_"}}) + "_PORT";
}

NamedServices ServicesKnownAs(const PodInput& c, const std::string& text) {
  const auto index = c.view.Index<Service>(c.pod.meta.ns, [](const state::Listing<Service>& services) {
    std::multimap<std::string, NamedServices::value_type> known;
    for (const auto& [ns, name, service] : services.items) {
      if (service->cluster_ip.empty() || service->IsHeadless()) continue;
      known.insert({service->cluster_ip, {name, service}});
      known.insert({LinkVariableOf(name), {name, service}});
    }
    return known;
  });
  NamedServices found;
  for (auto [it, end] = index->equal_range(text); it != end; ++it) found.insert(it->second);
  return found;
}

std::string HostOf(const PodInput& c, const logs::Address& address) {
  auto host = absl::AsciiStrToLower(address.host);
  if (host.empty() || IsLoopback(host) || IsHostName(host)) return host;
  const auto services = ServicesKnownAs(c, host);
  return services.empty() ? host : std::string(services.begin()->first);
}

std::string FailedMigration(const Failure& f) {
  static const LazyRE2 kMigration{
      "migrat|schema|flyway|liquibase|alembic|(?:db|database)-?(?:init|setup|create|upgrade)|"
      "(?:init|setup|create|upgrade)-?(?:db|database)"};
  using Jobs = state::Listing<state::WorkloadState>;
  // A later one that has succeeded, or is at work, makes up for one that failed.
  const auto newest_by_release = [](const Jobs& jobs) {
    std::map<std::string_view, Jobs::Item> newest;
    for (const auto& job : jobs.items) {
      if (!RE2::PartialMatch(std::string(job.name), *kMigration)) continue;
      auto& known = newest.try_emplace(job.value->release, job).first->second;
      if (job.value->created >= known.value->created) known = job;
    }
    return newest;
  };
  const auto jobs = f.c.view.Index<model::Workload>(f.c.pod.meta.ns, newest_by_release, model::Kind::kJob);
  const auto job = jobs->find(model::Get(f.c.pod.meta.labels, state::kReleaseLabel));
  if (job == jobs->end() || job->second.value->outcome != state::WorkloadState::JobResult::kFailed) return "";
  const std::string failed(job->second.name);
  const auto* owner = f.c.pod.meta.Controller();
  return owner != nullptr && owner->kind == "Job" && owner->name == failed ? "" : failed;
}

std::optional<Phrase> ServerReason(const Failure& f) {
  const auto& [host, port] = f.error.address;
  switch (f.error.fault) {
    case Fault::kHostNotFound:
      return HostReason(f);
    case Fault::kConnectionRefused:
      if (IsLoopback(host) && !f.pod.host_network)
        return PhraseOf("ConnectionRefused.OwnPod",
                        port > 0 ? fmt::format("localhost:{}", port) : "localhost");
      return PhraseOf("ConnectionRefused", ServerText(f), PortText(port), TargetPort(f));
    case Fault::kConnectionTimedOut:
      return PhraseOf("ConnectionTimedOut", ServerText(f), PortText(port));
    case Fault::kCredentialsRejected:
      return CredentialsReason(f);
    case Fault::kCertificateRejected:
      return CertificateReason(f);
    case Fault::kAccessDenied:
      return AccessReason(f);
    case Fault::kServerUnavailable:
      return UnavailableReason(f);
    case Fault::kDatabaseMissing:
      return DatabaseReason(f);
    default:
      return std::nullopt;
  }
}

}  // namespace podstall::diagnosis
