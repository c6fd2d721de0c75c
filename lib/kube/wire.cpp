#include "kube/wire.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>

#include "base/text.h"

namespace podstall::kube {
namespace {

using protozero::pbf_wire_type;

// Field numbers, from Kubernetes' generated.proto files.
constexpr uint32_t kUnknownRaw = 2;
constexpr uint32_t kObjectMetadata = 1;
constexpr uint32_t kMetaName = 1;
constexpr uint32_t kMetaNamespace = 3;
constexpr uint32_t kMetaResourceVersion = 6;
constexpr uint32_t kStatusMessage = 3;
constexpr uint32_t kStatusDetails = 5;
constexpr uint32_t kStatusCode = 6;
constexpr uint32_t kDetailsRetryAfter = 5;

// A Status is a few hundred bytes. This bounds what parsing anything else as one can cost.
constexpr size_t kMaxJsonStatusBytes = size_t{1} << 20;

// Calls `read` with a reader at the first field `number` of `type`, if there is one.
template <typename Read>
void FindField(std::string_view message, uint32_t number, pbf_wire_type type, Read read) {
  try {
    protozero::pbf_reader reader(message.data(), message.size());
    if (reader.next(number, type)) read(reader);
  } catch (const protozero::exception& error) {
    throw MalformedStream(std::string("broken protobuf: ") + error.what());
  }
}

int IntField(std::string_view message, uint32_t number) {
  int value = 0;
  FindField(message, number, pbf_wire_type::varint, [&](auto& reader) { value = reader.get_int32(); });
  return value;
}

std::optional<Status> ParseProtobufStatus(std::string_view body) {
  try {
    const std::string_view status = Unwrap(body);
    return Status{.code = IntField(status, kStatusCode),
                  .message = std::string(BytesField(status, kStatusMessage)),
                  .retry_after_seconds = IntField(BytesField(status, kStatusDetails), kDetailsRetryAfter)};
  } catch (const MalformedStream&) {
    return std::nullopt;
  }
}

std::optional<Status> ParseJsonStatus(std::string_view body) {
  if (body.size() > kMaxJsonStatusBytes) return std::nullopt;
  try {
    const auto status = nlohmann::json::parse(body);
    if (status.value("kind", "") != "Status") return std::nullopt;
    return Status{.code = status.value("code", 0), .message = status.value("message", "")};
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::string_view BytesField(std::string_view message, uint32_t number) {
  std::string_view value;
  FindField(message, number, pbf_wire_type::length_delimited, [&](auto& reader) {
    const auto view = reader.get_view();
    value = {view.data(), view.size()};
  });
  return value;
}

std::string_view Unwrap(std::string_view enveloped) {
  if (!enveloped.starts_with(kProtobufMagic)) throw MalformedStream("the object is not Kubernetes protobuf");
  return BytesField(enveloped.substr(kProtobufMagic.size()), kUnknownRaw);
}

std::string_view ResourceVersionOf(std::string_view object) {
  return BytesField(BytesField(object, kObjectMetadata), kMetaResourceVersion);
}

std::string NameOf(std::string_view object) {
  constexpr size_t kMaxNameBytes = 253;
  try {
    const std::string_view meta = BytesField(object, kObjectMetadata);
    const std::string ns = Printable(BytesField(meta, kMetaNamespace), kMaxNameBytes);
    return (ns.empty() ? "" : ns + "/") + Printable(BytesField(meta, kMetaName), kMaxNameBytes);
  } catch (const MalformedStream&) {
    return "an object without a readable name";
  }
}

std::optional<Status> ParseStatus(std::string_view body) {
  return body.starts_with(kProtobufMagic) ? ParseProtobufStatus(body) : ParseJsonStatus(body);
}

}  // namespace podstall::kube
