#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"

namespace podstall::kube {

// Starts every object that the API server sends as protobuf.
inline constexpr std::string_view kProtobufMagic{"k8s\0", 4};

// Larger objects are skipped unread. etcd stores at most 1.5 MiB by default; this is client-go's limit.
inline constexpr size_t kMaxObjectBytes = size_t{16} << 20;

// The bytes are not what the API server sends.
class MalformedStream : public Error {
 public:
  using Error::Error;
};

// The first length-delimited field `number` of a protobuf message, or empty. Throws MalformedStream.
[[nodiscard]] std::string_view BytesField(std::string_view message, uint32_t number);

// The bare object within the magic and the runtime.Unknown envelope. Throws MalformedStream.
[[nodiscard]] std::string_view Unwrap(std::string_view enveloped);

// The metadata.resourceVersion of a bare object. Reads no further than it must. Throws MalformedStream.
[[nodiscard]] std::string_view ResourceVersionOf(std::string_view object);

// "NAMESPACE/NAME" or "NAME" of a bare object, made printable, as far as it can be read.
[[nodiscard]] std::string NameOf(std::string_view object);

// What the API server says of a failure.
struct Status {
  int code = 0;
  std::string message;
  int retry_after_seconds = 0;
};

// Reads a Status in JSON, or in protobuf with its envelope. Empty if `body` is neither.
[[nodiscard]] std::optional<Status> ParseStatus(std::string_view body);

}  // namespace podstall::kube
