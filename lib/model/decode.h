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

// A Pod without its details, in a fifth of the memory of its record. Valid until the thread's next call.
[[nodiscard]] std::string_view Pack(const Pod& pod);
[[nodiscard]] Pod Unpack(std::string_view bytes, SharedDetails details);

}  // namespace podstall::model
