#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <filesystem>

#include "base/near_miss.h"
#include "base/text.h"
#include "diagnosis/reasons.h"

namespace podstall::diagnosis {
namespace {

using logs::Fault;
using logs::Variant;

// Where the file of an error lies.
struct Place {
  std::string path;  // Untrusted. It is whole if the working folder is known.
  const model::VolumeMount* mount = nullptr;
  model::VolumeDetails volume;
  std::string claim;

  explicit Place(const Failure& f) : path(f.error.path.For(Audience::kRules)) {
    if (path.empty()) return;
    path = (std::filesystem::path(f.details.working_dir) / path).lexically_normal();
    mount = MountOf(f.details, path);
    if (mount == nullptr) return;
    const auto details = std::ranges::find(f.pod.volumes, mount->volume, &model::VolumeDetails::name);
    if (details != f.pod.volumes.end()) volume = *details;
    for (const auto& it : f.c.pod.spec.volumes) {
      if (it.name == mount->volume) claim = it.ephemeral ? f.c.pod.meta.name + "-" + it.name : it.claim;
    }
  }

  [[nodiscard]] Phrase::Value Path(const char* unknown = "a file") const {
    if (mount == nullptr) return Seen(path, unknown);
    return Seen(path, path == mount->path ? path : "a path under " + mount->path);
  }

  [[nodiscard]] std::string VolumeText() const {
    if (!volume.config_map.empty()) return "ConfigMap " + volume.config_map;
    if (!volume.secret.empty()) return "Secret " + volume.secret;
    if (!claim.empty()) return "claim " + claim;
    return mount == nullptr ? ""
                            : (volume.host_path.empty() ? "volume " : "hostPath volume ") + mount->volume;
  }

  // The file's name within its volume.
  [[nodiscard]] std::string Key() const {
    if (!mount->sub_path.empty()) return mount->sub_path;
    return std::filesystem::path(path).lexically_relative(mount->path);
  }
};

std::optional<int64_t> UserOf(const Failure& f) { return f.details.user ? f.details.user : f.pod.user; }

std::string UserText(const Failure& f) {
  const auto user = UserOf(f);
  return user ? fmt::format("user {}", *user) : "its image's user";
}

state::Lookup<model::ConfigMap> MapOf(const Failure& f, const std::string& name) {
  return name.empty() ? state::Lookup<model::ConfigMap>{}
                      : f.c.view.Get<model::ConfigMap>(f.c.pod.meta.ns, name);
}

const model::EnvVar* VariableOf(const Failure& f, const std::string& name) {
  const auto found = std::ranges::find(f.details.env, name, &model::EnvVar::name);
  return found == f.details.env.end() ? nullptr : &*found;
}

Phrase PermissionReason(const Failure& f) {
  const Place place(f);
  if (f.error.variant == Variant::kExec)
    return PhraseOf("PermissionDenied.Exec", place.Path("its command"), place.VolumeText());
  const auto user = UserOf(f);
  if (place.mount != nullptr && !place.mount->read_only && user != 0) {
    const auto path = Seen(place.path, place.mount->path);
    if (!place.claim.empty() && !f.pod.fs_group)
      return PhraseOf("PermissionDenied.NoFsGroup", path, UserText(f), place.mount->volume);
    if (!place.volume.host_path.empty())
      return PhraseOf("PermissionDenied.Owner", path, UserText(f), place.VolumeText());
  }
  return PhraseOf("PermissionDenied", place.Path(), place.VolumeText(), user ? std::to_string(*user) : "");
}

Phrase ReadOnlyReason(const Failure& f) {
  const Place place(f);
  if (place.mount == nullptr && f.details.read_only_root)
    return PhraseOf("ReadOnlyFilesystem.Root", place.Path());
  if (place.mount != nullptr &&
      (place.mount->read_only || !place.volume.config_map.empty() || !place.volume.secret.empty()))
    return PhraseOf("ReadOnlyFilesystem.Mount", place.Path(), place.VolumeText());
  return PhraseOf("ReadOnlyFilesystem", place.Path());
}

Phrase DiskReason(const Failure& f) {
  const Place place(f);
  std::vector<std::string> claims;
  for (const auto& volume : f.c.pod.spec.volumes) {
    if (!volume.claim.empty() &&
        std::ranges::count(f.details.mounts, volume.name, &model::VolumeMount::volume) > 0)
      claims.push_back(volume.claim);
  }
  return PhraseOf("DiskFull", Seen(place.path), place.VolumeText(),
                  !place.path.starts_with('/') && claims.size() == 1 ? claims.front() : "");
}

Phrase FileReason(const Failure& f) {
  const Place place(f);
  const auto map = MapOf(f, place.volume.config_map);
  std::vector<std::string> files;
  for (const auto& [key, text] : map ? map->data : model::StringMap()) {
    files.emplace_back(place.volume.items.empty() ? key : model::Get(place.volume.items, key));
    if (files.back() == place.Key() && text.starts_with("#!") && text.find("\r\n") + 1 == text.find('\n'))
      return PhraseOf("FileMissing.LineEnds", place.Path("its script"), place.volume.config_map);
  }
  if (f.error.variant == Variant::kExec) return PhraseOf("FileMissing.Exec", place.Path("its command"));
  const bool misspelt = map && std::ranges::count(files, place.Key()) == 0;
  return PhraseOf(
      "FileMissing",
      place.mount != nullptr ? Seen(place.path, "a file that it needs") : place.Path("a file that it needs"),
      place.VolumeText(), misspelt ? NearMiss(place.Key(), files).value_or("") : "");
}

// A Unix socket in a folder that the user may not write to gives the same error, without a port.
std::optional<Phrase> BindReason(const Failure& f) {
  constexpr int kFirstFreePort = 1024;
  for (const int port : f.error.address.port > 0 ? std::vector{f.error.address.port} : f.spec.KnownPorts()) {
    if (port < kFirstFreePort) return PhraseOf("PortNotAllowed", PortText(port), UserText(f));
  }
  return std::nullopt;
}

Phrase PortReason(const Failure& f) {
  const int port = f.error.address.port;
  for (const int wanted : port > 0 ? std::vector{port} : f.spec.KnownPorts()) {
    for (const auto& other : ContainerViews(f.c.pod)) {
      if (other.spec != &f.spec && other.status->running &&
          std::ranges::count(other.spec->KnownPorts(), wanted) > 0)
        return PhraseOf("PortInUse.Sibling", PortText(wanted), other.name());
    }
  }
  return PhraseOf("PortInUse", port > 0 ? "port " + PortText(port) : "its port",
                  f.pod.host_network ? "its node, whose network it shares" : "");
}

Phrase VariableReason(const Failure& f) {
  const auto& name = f.error.variable;
  if (name.empty()) return PhraseOf("VariableMissing", Seen(f.error.quote));
  if (const auto* variable = VariableOf(f, name))
    return PhraseOf("VariableMissing.Empty", name, OriginOf(*variable));
  std::vector<std::string> names;
  for (const auto& variable : f.details.env) names.push_back(variable.name);
  for (const auto& source : f.details.env_from) {
    const auto map = MapOf(f, source.config_map);
    for (const auto& [key, value] : map ? map->data : model::StringMap())
      names.push_back(source.prefix + key);
  }
  if (std::ranges::count(names, name) > 0) return PhraseOf("VariableMissing.Empty", name, "");
  const auto near = NearMiss(name, names);
  return near ? PhraseOf("VariableMissing.Misspelt", name, *near) : PhraseOf("VariableMissing.Unset", name);
}

// For each Service of the namespace, the kubelet sets NAME_PORT to tcp://ADDRESS:PORT, unless the spec does.
std::optional<Phrase> ServiceLinkReason(const Failure& f) {
  const auto& error = f.error;
  if (!f.pod.service_links || (!error.variable.ends_with("_PORT") && error.address.host.empty()))
    return std::nullopt;
  auto services = ServicesKnownAs(f.c, error.address.host);
  services.merge(ServicesKnownAs(f.c, error.variable));
  for (const auto& [name, service] : services) {
    const auto variable = LinkVariableOf(name);
    const bool by_name = variable == error.variable && f.details.env_from.empty();
    if (VariableOf(f, variable) == nullptr && (by_name || service->cluster_ip == error.address.host))
      return PhraseOf("ConfigInvalid.ServiceLink", variable, std::string(name));
  }
  return std::nullopt;
}

// The one mounted ConfigMap that has the setting of an error which names no file.
std::string MapWithSetting(const Failure& f) {
  constexpr size_t kShortestSetting = 4;
  const auto& setting = f.error.name.For(Audience::kRules);
  std::vector<std::string> maps;
  for (const auto& volume : f.pod.volumes) {
    if (setting.size() < kShortestSetting ||
        std::ranges::count(f.details.mounts, volume.name, &model::VolumeMount::volume) == 0)
      continue;
    const auto map = MapOf(f, volume.config_map);
    // A script or a program that has the word only reads the setting.
    static const LazyRE2 kCode{R"(\.(?:sh|py|[cm]?js|ts|rb|php|pl|lua)$)"};
    const auto has_it = [&](const auto& file) {
      return !RE2::PartialMatch(file.first, *kCode) && Mentions(file.second, setting);
    };
    if (map && std::ranges::any_of(map->data, has_it)) maps.push_back(volume.config_map);
  }
  return maps.size() == 1 ? maps.front() : "";
}

Phrase ConfigReason(const Failure& f) {
  if (auto link = ServiceLinkReason(f)) return *std::move(link);
  const auto quote = Seen(f.error.quote);
  if (const auto& name = f.error.variable; !name.empty()) {
    const auto* variable = VariableOf(f, name);
    return PhraseOf("ConfigInvalid.Variable", name, variable != nullptr ? OriginOf(*variable) : "", quote);
  }
  const Place place(f);
  if (!place.volume.secret.empty()) return PhraseOf("ConfigInvalid.Secret", place.volume.secret, quote);
  const auto map = place.path.empty() ? MapWithSetting(f) : place.volume.config_map;
  return map.empty() ? PhraseOf("ConfigInvalid", quote) : PhraseOf("ConfigInvalid.ConfigMap", map, quote);
}

Phrase HeapReason(const Failure& f) {
  static const LazyRE2 kSetting{
      R"((-Xmx\d{1,12}[kKmMgG]?|-XX:MaxRAMPercentage=[\d.]{1,6}|--max[-_]old[-_]space[-_]size=\d{1,6})\b)"};
  std::string setting;
  RE2::PartialMatch(StartText(f.details).For(Audience::kRules), *kSetting, &setting);
  return PhraseOf("OutOfMemory", setting, std::string(model::Get(f.spec.resources.limits, "memory")));
}

}  // namespace

Untrusted StartText(const model::ContainerDetails& container) {
  auto text = Join(container.command.For(Audience::kRules), " ") + " " +
              Join(container.args.For(Audience::kRules), " ");
  for (const auto& variable : container.env) text += " " + variable.value.For(Audience::kRules);
  return text;
}

const model::VolumeMount* MountOf(const model::ContainerDetails& container, std::string_view path) {
  const model::VolumeMount* deepest = nullptr;
  for (const auto& mount : container.mounts) {
    const auto folder = std::string_view(mount.path).substr(0, mount.path.find_last_not_of('/') + 1);
    const bool inside =
        path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
    if (inside && (deepest == nullptr || mount.path.size() > deepest->path.size())) deepest = &mount;
  }
  return deepest;
}

std::optional<Phrase> LocalReason(const Failure& f) {
  switch (f.error.fault) {
    case Fault::kPermissionDenied:
      return PermissionReason(f);
    case Fault::kReadOnlyFilesystem:
      return ReadOnlyReason(f);
    case Fault::kDiskFull:
      return DiskReason(f);
    case Fault::kFileMissing:
      return FileReason(f);
    case Fault::kPortInUse:
      return PortReason(f);
    case Fault::kPortNotAllowed:
      return BindReason(f);
    case Fault::kVariableMissing:
      return VariableReason(f);
    case Fault::kConfigInvalid:
      return ConfigReason(f);
    case Fault::kModuleMissing:
      return PhraseOf("ModuleMissing", f.spec.image, Seen(f.error.name, "a module, library or command"));
    case Fault::kWrongArchitecture: {
      // A script without a first line gives the same error.
      if (!Place(f).volume.config_map.empty()) return std::nullopt;
      const auto node = f.c.view.Get<model::Node>("", f.c.pod.spec.node);
      return PhraseOf("WrongArchitecture", node ? node->arch : "");
    }
    case Fault::kOutOfMemory:
      return HeapReason(f);
    default:
      return std::nullopt;
  }
}

}  // namespace podstall::diagnosis
