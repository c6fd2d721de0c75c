#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include "base/mask.h"
#include "diagnosis/hints.h"
#include "diagnosis/reasons.h"
#include "model/redaction.h"

namespace podstall::diagnosis {
namespace {

// Through variables, a volume, or an agent. Containers share files, so any of them counts. An inline CSI
// volume is most often a secret store's.
bool HasSecrets(const model::PodSpec& spec, const model::PodDetails& pod) {
  static const LazyRE2 kOfSecrets{"(?i)secret|vault|cred|pass"};
  const auto is_secret = [](const auto& source) { return !source.secret.empty(); };
  const auto holds_secret = [&](const model::VolumeDetails& it) {
    return is_secret(it) || std::ranges::any_of(it.projected, is_secret);
  };
  const auto mounts_secret = [](const model::VolumeMount& it) {
    return !it.path.ends_with("/serviceaccount") && RE2::PartialMatch(it.volume + " " + it.path, *kOfSecrets);
  };
  const auto gets_secret = [&](const model::ContainerDetails& it) {
    return std::ranges::any_of(it.env, [&](const auto& env) { return env.from && is_secret(*env.from); }) ||
           std::ranges::any_of(it.env_from, is_secret) || std::ranges::any_of(it.mounts, mounts_secret) ||
           RE2::PartialMatch(StartText(it).For(Audience::kRules), *kOfSecrets);
  };
  return std::ranges::any_of(spec.volumes, &model::Volume::csi) ||
         std::ranges::any_of(pod.volumes, holds_secret) || std::ranges::any_of(pod.containers, gets_secret);
}

// A generated password has capitals, or digits among its letters.
bool IsPlain(const std::string& written) {
  static const LazyRE2 kPlain{
      R"([a-z]+\d{0,2}(?:[-.][a-z]*\d{0,2})*|[-.a-z0-9]+\.(?:com|net|org|io|internal|local)\.?)"};
  return RE2::FullMatch(written, *kPlain);
}

bool SoundsLikeServer(const std::string& host) {
  static const LazyRE2 kOfServer{
      R"(\.|db|data|sql|postg|pg|maria|mongo|redis|valkey|cache|kafka|zookeeper|rabbit|mq|nats|queue|broker|)"
      "search|elastic|minio|etcd|vault|api|svc|serv|host|auth|backend|gateway|proxy|primary|replica|cluster|"
      "headless"};
  return RE2::PartialMatch(host, *kOfServer);
}

// A slip of the pen moves letters, but a password adds digits.
bool IsSlipFor(const std::string& name, const std::string& existing) {
  return Contains(existing, name) ||
         (EditDistance(existing, name) <= 2 && std::ranges::none_of(name, absl::ascii_isdigit));
}

bool NamesObject(const Failure& f, const ServiceName& name) {
  const auto& view = f.c.view;
  if (!name.pod.empty() && !ParseNumber<int>(name.pod.substr(name.pod.rfind('-') + 1))) return false;
  if (view.Get<model::Service>(name.ns, name.service) ||
      view.Get<model::Workload>(name.ns, name.service, model::Kind::kStatefulSet) ||
      view.Get<model::Workload>(name.ns, name.service, model::Kind::kDeployment))
    return true;
  // A resolver may add the Pod's own domain to any name, but not another namespace's.
  if (name.certain && name.ns != f.c.pod.meta.ns && view.Get<model::Namespace>("", name.ns)) return true;
  const auto near = CloseName<model::Service>(view, name.ns, name.service);
  return !near.empty() && f.host == f.error.address.host && IsSlipFor(name.service, near);
}

}  // namespace

bool MayBePassword(const Failure& f) {
  if (f.error.fault != logs::Fault::kHostNotFound || f.host.empty() || IsLoopback(f.host)) return false;
  const auto secrets = SecretsOf(f.c.pod);
  const auto spec = MaskedOutput(StartText(f.details).For(Audience::kRules), secrets);
  if (Mentions(absl::AsciiStrToLower(spec), f.host) ||
      std::ranges::any_of(ServiceNamesOf(f.host, f.c.pod.meta.ns),
                          [&](const ServiceName& name) { return NamesObject(f, name); }))
    return false;
  const auto has_it = [&](const std::string& it) { return Contains(absl::AsciiStrToLower(it), f.host); };
  if (std::ranges::any_of(secrets, has_it)) return true;
  if (!HasSecrets(f.c.pod.spec, f.pod) && IsPlain(f.error.address.host)) return false;
  // The user sees the log anyway, so there it only matters that a password becomes no root.
  return !f.c.view.for_user() || !SoundsLikeServer(f.host);
}

}  // namespace podstall::diagnosis
