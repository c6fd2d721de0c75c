#pragma once

#include <nlohmann/json_fwd.hpp>

#include "model/kinds.h"
#include "model/pod.h"

// Reads an object from either encoding, with equal results. Unknown fields are skipped, and a malformed
// object throws Error. Protobuf is the object's own message, without the "k8s" prefix and envelope.
namespace podstall::model {

[[nodiscard]] Object FromProtobuf(Kind kind, std::string_view bytes);
[[nodiscard]] Object FromJson(Kind kind, const nlohmann::json& object);

// Only the name, namespace, UID and time of creation, of an object of any kind.
[[nodiscard]] Meta IdentityFromProtobuf(std::string_view bytes);

// The same, where the record is known.
template <class Record>
[[nodiscard]] Record FromProtobuf(std::string_view bytes, Kind kind = kKindOf<Record>) {
  return std::get<Record>(FromProtobuf(kind, bytes));
}
template <class Record>
[[nodiscard]] Record FromJson(const nlohmann::json& object, Kind kind = kKindOf<Record>) {
  return std::get<Record>(FromJson(kind, object));
}

// A Pod without its details, a claim or a Service, in a fifth of the memory of its record. Valid until the
// thread's next call.
template <class Record>
[[nodiscard]] std::string_view Pack(const Record& record);
[[nodiscard]] Pod Unpack(std::string_view bytes, SharedDetails details);

// Keeps a Pod in that form.
class PackedPod {
 public:
  explicit PackedPod(const Pod& pod) : bytes_(Pack(pod)), details_(pod.details) {}
  [[nodiscard]] Pod Unpack() const { return model::Unpack(bytes_, details_); }

 private:
  std::string bytes_;
  SharedDetails details_;
};

}  // namespace podstall::model
