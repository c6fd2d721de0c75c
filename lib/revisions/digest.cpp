#include "revisions/digest.h"

#include <absl/hash/hash.h>
#include <fmt/core.h>

#include <array>
#include <map>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/mask.h"
#include "base/text.h"

namespace podstall::revisions {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using protozero::pbf_writer;

// By their numbers in k8s.io/api/core/v1/generated.proto.
constexpr auto kSpecFields = std::to_array<std::string_view>({"",
                                                              "volumes",
                                                              "containers",
                                                              "restartPolicy",
                                                              "terminationGracePeriodSeconds",
                                                              "activeDeadlineSeconds",
                                                              "dnsPolicy",
                                                              "nodeSelector",
                                                              "serviceAccountName",
                                                              "serviceAccountName",
                                                              "nodeName",
                                                              "hostNetwork",
                                                              "hostPID",
                                                              "hostIPC",
                                                              "securityContext",
                                                              "imagePullSecrets",
                                                              "hostname",
                                                              "subdomain",
                                                              "affinity",
                                                              "schedulerName",
                                                              "initContainers",
                                                              "automountServiceAccountToken",
                                                              "tolerations",
                                                              "hostAliases",
                                                              "priorityClassName",
                                                              "priority",
                                                              "dnsConfig",
                                                              "shareProcessNamespace",
                                                              "readinessGates",
                                                              "runtimeClassName",
                                                              "enableServiceLinks",
                                                              "preemptionPolicy",
                                                              "overhead",
                                                              "topologySpreadConstraints",
                                                              "ephemeralContainers",
                                                              "setHostnameAsFQDN",
                                                              "os",
                                                              "hostUsers",
                                                              "schedulingGates",
                                                              "resourceClaims",
                                                              "resources",
                                                              "hostnameOverride"});
constexpr auto kContainerFields = std::to_array<std::string_view>({"",
                                                                   "name",
                                                                   "image",
                                                                   "command",
                                                                   "args",
                                                                   "workingDir",
                                                                   "ports",
                                                                   "env",
                                                                   "resources",
                                                                   "volumeMounts",
                                                                   "livenessProbe",
                                                                   "readinessProbe",
                                                                   "lifecycle",
                                                                   "terminationMessagePath",
                                                                   "imagePullPolicy",
                                                                   "securityContext",
                                                                   "stdin",
                                                                   "stdinOnce",
                                                                   "tty",
                                                                   "envFrom",
                                                                   "terminationMessagePolicy",
                                                                   "volumeDevices",
                                                                   "startupProbe",
                                                                   "resizePolicy",
                                                                   "restartPolicy",
                                                                   "restartPolicyRules"});
constexpr uint32_t kContainers = 2, kInitContainers = 20;
constexpr uint32_t kName = 1, kImage = 2, kEnv = 7;
// In a digest, the template's metadata stands among the fields of its spec, under numbers that those lack.
constexpr uint32_t kLabels = 100, kAnnotations = 101, kRestart = 102;

constexpr size_t kMaxKeptName = 200;
constexpr size_t kMostNamed = 4;

std::string_view Bytes(pbf_reader& message) {
  const auto view = message.get_view();
  return {view.data(), view.size()};
}

// The name of a variable, or the key of a map's entry.
std::string_view NameOf(std::string_view item) {
  pbf_reader message(item.data(), item.size());
  return message.next(kName, pbf_wire_type::length_delimited) ? Bytes(message) : std::string_view{};
}

// A digest is a protobuf message with the numbers of the original, and a hash in place of each field.
class HashWriter {
 public:
  void Add(uint32_t number, std::string_view bytes) {
    if (!bytes.empty()) hashes_[number] = static_cast<uint32_t>(absl::HashOf(hashes_[number], bytes));
  }
  void Add(pbf_reader& field) {
    const auto number = field.tag();
    if (field.wire_type() == pbf_wire_type::length_delimited) return Add(number, Bytes(field));
    if (field.wire_type() != pbf_wire_type::varint) return field.skip();
    hashes_[number] = static_cast<uint32_t>(field.get_uint64());
  }
  void WriteTo(pbf_writer& out) const {
    for (const auto& [number, hash] : hashes_) out.add_uint32(number, hash);
  }

 private:
  std::map<uint32_t, uint32_t> hashes_;
};

void PackContainer(pbf_reader container, pbf_writer out) {
  HashWriter hashes;
  while (container.next()) {
    const auto number = container.tag();
    if (container.wire_type() != pbf_wire_type::length_delimited || (number > kImage && number != kEnv)) {
      hashes.Add(container);
    } else if (const auto bytes = Bytes(container); number == kEnv) {
      const auto hash = static_cast<uint32_t>(absl::HashOf(bytes));
      out.add_string(number, std::string(NameOf(bytes).substr(0, kMaxKeptName))
                                 .append(reinterpret_cast<const char*>(&hash), sizeof hash));
    } else {
      out.add_string(number, Printable(Masked(bytes), kMaxKeptName));
    }
  }
  hashes.WriteTo(out);
}

void HashMetadata(pbf_reader meta, HashWriter& hashes) {
  while (meta.next()) {
    const bool label = meta.tag() == 11;
    if ((!label && meta.tag() != 12) || meta.wire_type() != pbf_wire_type::length_delimited) {
      meta.skip();
    } else if (const auto entry = Bytes(meta); NameOf(entry) != "pod-template-hash") {
      hashes.Add(label ? kLabels : NameOf(entry) == kRestartedAt ? kRestart : kAnnotations, entry);
    }
  }
}

std::string Pack(std::string_view pod_template) {
  std::string packed;
  pbf_writer out(packed);
  HashWriter hashes;
  for (pbf_reader pod(pod_template.data(), pod_template.size()); pod.next();) {
    if (pod.tag() > 2 || pod.wire_type() != pbf_wire_type::length_delimited) {
      pod.skip();
    } else if (pod.tag() == 1) {
      HashMetadata(pod.get_message(), hashes);
    } else {
      for (auto spec = pod.get_message(); spec.next();) {
        const auto number = spec.tag();
        if ((number == kContainers || number == kInitContainers) &&
            spec.wire_type() == pbf_wire_type::length_delimited) {
          PackContainer(spec.get_message(), pbf_writer(out, number));
        } else {
          hashes.Add(spec);
        }
      }
    }
  }
  hashes.WriteTo(out);
  packed.shrink_to_fit();
  return packed;
}

struct Field {
  std::string container;  // Empty for a field of the Pod.
  std::string name;       // Empty for the container as a whole.
  std::string value;      // A hash, but for an image.
};
using Fields = std::map<std::string, Field>;  // By path, as in Change.

std::string FieldName(std::span<const std::string_view> names, uint32_t number) {
  return std::string(number < names.size() ? names[number] : "other fields");
}

void UnpackContainer(const std::string& list, std::string_view bytes, Fields& fields) {
  const std::string container(NameOf(bytes));
  const auto path = fmt::format("{}[{}]", list, container);
  fields[path] = {container};
  for (pbf_reader field(bytes.data(), bytes.size()); field.next();) {
    const auto number = field.tag();
    auto name = FieldName(kContainerFields, number);
    if (field.wire_type() == pbf_wire_type::varint) {
      fields[path + "." + name] = {container, name, std::to_string(field.get_uint32())};
    } else if (const auto text = Bytes(field); number == kEnv) {
      const auto variable = Printable(text.substr(0, text.size() - sizeof(uint32_t)));
      fields[fmt::format("{}.env[{}]", path, variable)] = {container, "env " + variable, std::string(text)};
    } else if (number == kImage) {
      fields[path + ".image"] = {container, name, std::string(text)};
    }
  }
}

Fields Unpack(const std::string& packed) {
  Fields fields;
  for (pbf_reader field(packed); field.next();) {
    const auto number = field.tag();
    const auto name = number == kLabels        ? "labels"
                      : number == kAnnotations ? "annotations"
                      : number == kRestart     ? std::string(kRestartedAt)
                                               : FieldName(kSpecFields, number);
    if (field.wire_type() == pbf_wire_type::length_delimited) {
      UnpackContainer(name, Bytes(field), fields);
    } else {
      auto& entry = fields[number == kLabels || number == kAnnotations ? "metadata." + name : name];
      entry.name = name;
      entry.value += std::to_string(field.get_uint32());
    }
  }
  return fields;
}

// The fields that differ. Those of a container that was added or removed are left out.
std::vector<Change> Differences(const Fields& before, const Fields& after) {
  Fields all = before;
  all.insert(after.begin(), after.end());
  std::vector<Change> changes;
  for (const auto& [path, field] : all) {
    const auto [from, to] = std::pair(before.find(path), after.find(path));
    const bool in_both = from != before.end() && to != after.end();
    if (in_both && from->second.value == to->second.value) continue;
    const auto container = path.substr(0, path.find(']') + 1);
    if (!container.empty() && container != path && before.contains(container) != after.contains(container))
      continue;
    const bool image = field.name == "image" && in_both;
    changes.push_back({path, image ? from->second.value : "", image ? to->second.value : ""});
  }
  return changes;
}

std::string Phrase(const Change& change, const Fields& before, const Fields& after) {
  const bool stays = after.contains(change.field);
  const auto& field = (stays ? after : before).at(change.field);
  if (field.container.empty()) return field.name;
  if (field.name.empty())
    return fmt::format("container {} ({})", field.container, stays ? "added" : "removed");
  if (!change.to.empty())
    return fmt::format("the image of {} from {} to {}", field.container, change.from, change.to);
  const auto containers =
      std::ranges::count_if(after, [](const auto& entry) { return entry.second.name.empty(); });
  return containers > 1 ? fmt::format("{} of {}", field.name, field.container) : field.name;
}

std::string Sentence(std::span<const Change> changes, const Fields& before, const Fields& after) {
  std::vector<std::string> phrases;
  for (size_t i = 0; i < std::min(changes.size(), kMostNamed); ++i)
    phrases.push_back(Phrase(changes[i], before, after));
  if (changes.size() > kMostNamed) phrases.push_back(fmt::format("{} more", changes.size() - kMostNamed));
  if (phrases.size() > 1) phrases.back().insert(0, "and ");
  return "changed " + Join(phrases, ", ");
}

}  // namespace

Digest::Digest(std::string_view pod_template) {
  try {
    packed_ = Pack(pod_template);
  } catch (const protozero::exception&) {
    packed_.clear();
  }
}

std::string Digest::FieldNames(const Digest& newer) const {
  if (empty() || newer.empty()) return "";
  const auto before = Unpack(packed_);
  const auto after = Unpack(newer.packed_);
  auto changes = Differences(before, after);
  std::erase_if(changes, [](const Change& change) { return change.field == kRestartedAt; });
  for (auto& change : changes) change.to.clear();
  return changes.empty() ? "" : Sentence(changes, before, after);
}

std::string Digest::Describe(const Digest& newer, const diagnosis::Finding& finding, Fit needed) const {
  if (empty() || newer.empty()) return "";
  const auto before = Unpack(packed_);
  const auto after = Unpack(newer.packed_);
  auto changes = Differences(before, after);
  const bool restarted =
      std::erase_if(changes, [](const Change& change) { return change.field == kRestartedAt; }) > 0;
  if (SortLikeliestFirst(changes, finding) < needed) return "";
  if (changes.empty()) return restarted ? "only restarted the Pods" : "";
  return Sentence(changes, before, after);
}

}  // namespace podstall::revisions
