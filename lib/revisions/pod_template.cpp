#include "revisions/pod_template.h"

#include <absl/hash/hash.h>

#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/mask.h"
#include "base/text.h"
#include "model/revision.h"
#include "revisions/diff.h"

namespace podstall::revisions {
namespace {

using nlohmann::json;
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
    if (number > kImage && number != kEnv) {
      hashes.Add(container);
    } else if (container.wire_type() != pbf_wire_type::length_delimited) {
      container.skip();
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
    } else if (const auto entry = Bytes(meta); !label || !model::IsRevisionLabel(NameOf(entry))) {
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
        if (spec.tag() != kContainers && spec.tag() != kInitContainers) {
          hashes.Add(spec);
        } else if (const auto number = spec.tag(); spec.wire_type() == pbf_wire_type::length_delimited) {
          PackContainer(spec.get_message(), pbf_writer(out, number));
        } else {
          spec.skip();
        }
      }
    }
  }
  hashes.WriteTo(out);
  packed.shrink_to_fit();
  return packed;
}

// Several numbers can have one name.
void AddHash(json& field, pbf_reader& hash) {
  field = (field.is_null() ? "" : field.get<std::string>()) + std::to_string(hash.get_uint32());
}

json& FieldOf(json& object, std::span<const std::string_view> names, uint32_t number) {
  return object[std::string(number < names.size() ? names[number] : "other fields")];
}

json UnpackContainer(pbf_reader field) {
  auto container = json::object();
  std::map<std::string, std::string> variables;  // The last of one name counts.
  while (field.next()) {
    const auto number = field.tag();
    if (field.wire_type() == pbf_wire_type::varint) {
      AddHash(FieldOf(container, kContainerFields, number), field);
    } else if (const auto text = Bytes(field); number == kEnv) {
      variables[Printable(text.substr(0, text.size() - sizeof(uint32_t)))] =
          std::to_string(absl::HashOf(text));
    } else {
      FieldOf(container, kContainerFields, number) = std::string(text);
    }
  }
  for (const auto& [name, hash] : variables) container["env"].push_back({{"name", name}, {"value", hash}});
  return container;
}

json Unpack(const std::string& packed) {
  json pod{{"metadata", json::object()}, {"spec", json::object()}};
  auto& metadata = pod["metadata"];
  for (pbf_reader field(packed); field.next();) {
    const auto number = field.tag();
    if (field.wire_type() == pbf_wire_type::length_delimited) {
      FieldOf(pod["spec"], kSpecFields, number).push_back(UnpackContainer(field.get_message()));
    } else if (number == kLabels || number == kAnnotations) {
      AddHash(metadata[number == kLabels ? "labels" : "annotations"]["*"], field);
    } else if (number == kRestart) {
      AddHash(metadata["annotations"][std::string(kRestartedAt)], field);
    } else {
      AddHash(FieldOf(pod["spec"], kSpecFields, number), field);
    }
  }
  return pod;
}

}  // namespace

PodTemplate::PodTemplate(const model::Encoded& encoded) {
  try {
    kept_.bytes = encoded.IsJson() ? encoded.bytes : Pack(encoded.bytes);
  } catch (const protozero::exception&) {
    kept_.bytes.clear();
  }
}

json PodTemplate::Fields() const {
  if (empty()) return {};
  if (!kept_.IsJson()) return Unpack(kept_.bytes);
  auto fields = json::parse(kept_.bytes, nullptr, /*allow_exceptions=*/false);
  const auto in_patch = "/spec/template"_json_pointer;
  return fields.contains(in_patch) ? std::move(fields[in_patch]) : std::move(fields);
}

}  // namespace podstall::revisions
