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
// A length above this is no object's, but text or noise read as a length.
inline constexpr size_t kMaxPlausibleBytes = size_t{256} << 20;

// Says why an object of `size` bytes is skipped.
[[nodiscard]] std::string TooLarge(size_t size);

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

// Cuts pieces of known size from bytes that arrive in arbitrary portions. It copies only a piece that
// spans portions.
class FrameReader {
 public:
  // Takes from the front of `input`. Returns the piece once all `size` bytes have come; it is valid until
  // the next call, and no longer than `input`'s bytes are. `size` must not change within a piece.
  [[nodiscard]] std::optional<std::string_view> Take(std::string_view& input, size_t size);

  // Like Take, but keeps nothing. True once the piece has passed.
  [[nodiscard]] bool Skip(std::string_view& input, size_t size);

  [[nodiscard]] bool between_pieces() const { return have_ == 0; }

 private:
  size_t have_ = 0;
  std::string buffer_;
};

}  // namespace podstall::kube
