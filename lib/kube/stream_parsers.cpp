#include "kube/stream_parsers.h"

#include <fmt/core.h>

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <utility>

#include "base/text.h"

namespace podstall::kube {
namespace {

// A length above this is no object's, but text or noise read as a length.
constexpr size_t kMaxPlausibleBytes = size_t{256} << 20;
// A buffer that one huge object has grown beyond this is given back.
constexpr size_t kMaxKeptBytes = size_t{256} << 10;
constexpr size_t kLengthBytes = 4;  // Before each event of a watch.
constexpr size_t kTypeBytes = 10;   // An event's type is its first field.

// Field numbers, from Kubernetes' generated.proto files.
constexpr uint32_t kEnvelopeRaw = 2, kListMetadata = 1, kListItem = 2, kListMetaVersion = 2,
                   kListMetaContinue = 3;
constexpr uint32_t kEventType = 1, kEventObject = 2, kExtensionRaw = 1;

std::string TooLarge(size_t size) {
  return fmt::format("an object of {} bytes, above the limit of {} MiB", size, kMaxObjectBytes >> 20);
}

// Removes a varint from the front of `bytes`. Empty if it has not arrived whole.
std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  const auto last = std::ranges::find_if(bytes, [](unsigned char byte) { return byte < 0x80; });
  if (last - bytes.begin() >= protozero::max_varint_length)
    throw MalformedStream("the list holds a number of more than 64 bits");
  if (last == bytes.end()) return std::nullopt;
  const char* start = std::exchange(bytes, {last + 1, bytes.end()}).data();
  return protozero::decode_varint(&start, bytes.data());
}

WatchFrame ParseEvent(std::string_view frame) {
  using enum WatchFrame::Type;
  const auto type = BytesField(frame, kEventType);
  const auto object = BytesField(BytesField(frame, kEventObject), kExtensionRaw);
  if (type == "ERROR") return {kError, object};
  if (!OneOf(type, {"MODIFIED", "ADDED", "DELETED", "BOOKMARK"})) {
    throw MalformedStream("an event of the unknown type \"" + Printable(type, 40) + "\"");
  }
  const auto bare = Unwrap(object);
  return {type == "DELETED"    ? kDeleted
          : type == "BOOKMARK" ? kBookmark
                               : kChanged,
          bare, ResourceVersionOf(bare)};
}

bool MayBeDeletion(std::string_view frame) {
  return !frame.starts_with("\n\5ADDED") && !frame.starts_with("\n\10MODIFIED") &&
         !frame.starts_with("\n\10BOOKMARK");
}

}  // namespace

void FrameReader::Feed(std::string_view bytes) {
  while (true) {
    for (; !body_; bytes.remove_prefix(1)) {
      if (bytes.empty()) return;
      body_ = OnHead(buffer_ += bytes.front());
      if (body_) buffer_.clear();
    }
    const auto part = bytes.substr(0, body_->size - received_);
    const auto wanted = part.substr(0, body_->wanted - buffer_.size());
    bytes.remove_prefix(part.size());
    const bool in_one_piece = part.size() == body_->size;
    if (!in_one_piece) buffer_ += wanted;
    if ((received_ += part.size()) < body_->size) return;
    body_.reset();
    OnBody(in_one_piece ? wanted : buffer_, std::exchange(received_, 0));
    buffer_.clear();
    if (buffer_.capacity() > kMaxKeptBytes) buffer_.shrink_to_fit();
  }
}

std::optional<FrameReader::Body> ListParser::OnHead(std::string_view head) {
  using enum protozero::pbf_wire_type;
  if (!magic_seen_) {
    if (!kProtobufMagic.starts_with(head)) throw MalformedStream("the answer is not Kubernetes protobuf");
    magic_seen_ = head == kProtobufMagic;
    return magic_seen_ ? std::optional(Body{}) : std::nullopt;
  }
  const size_t head_size = head.size();
  const auto key = TakeVarint(head);
  if (!key) return std::nullopt;
  const auto type = static_cast<protozero::pbf_wire_type>(*key & 7);
  if (*key >> 3 == 0) throw MalformedStream("the list holds a field numbered 0");
  if (type != varint && type != length_delimited && type != fixed64 && type != fixed32) {
    throw MalformedStream("the list holds a field of an unknown wire type");
  }
  const auto number = type == fixed64 ? 8 : type == fixed32 ? 4 : TakeVarint(head);
  if (!number) return std::nullopt;

  const uint64_t size = type == varint ? 0 : *number;
  field_ = list_left_ > 0 && type == length_delimited ? *key >> 3 : 0;
  if (list_left_ == 0 && type == length_delimited && *key >> 3 == kEnvelopeRaw) {
    list_left_ = size;
    return Body{};
  }
  if (size > kMaxPlausibleBytes)
    throw MalformedStream(fmt::format("the list holds a field of {} bytes", size));
  if (list_left_ > 0 && head_size + size > list_left_)
    throw MalformedStream("a field runs past the end of the list");
  if (list_left_ > 0) list_left_ -= head_size + size;
  return Body{size, (field_ == kListItem || field_ == kListMetadata) && size <= kMaxObjectBytes ? size : 0};
}

void ListParser::OnBody(std::string_view wanted, size_t size) {
  if (field_ != kListItem && field_ != kListMetadata) return;
  if (wanted.size() < size) return on_skipped_(TooLarge(size));
  if (field_ == kListItem) return on_object_(wanted);
  meta_ = {std::string(BytesField(wanted, kListMetaVersion)),
           std::string(BytesField(wanted, kListMetaContinue))};
}

ListMeta ListParser::Finish() const {
  if (!magic_seen_ || !between_frames() || list_left_ > 0) throw MalformedStream("the list is cut short");
  if (meta_.resource_version.empty()) throw MalformedStream("the list has no resourceVersion");
  return meta_;
}

std::optional<FrameReader::Body> WatchParser::OnHead(std::string_view head) {
  if (head.size() < kLengthBytes) return std::nullopt;
  size_t size = 0;
  for (const unsigned char byte : head) size = size << 8 | byte;
  if (size == 0 || size > kMaxPlausibleBytes) throw MalformedStream("the answer is not a protobuf watch");
  return Body{size, size > kMaxObjectBytes ? kTypeBytes : size};
}

void WatchParser::OnBody(std::string_view wanted, size_t size) {
  WatchFrame event;
  try {
    if (wanted.size() < size) throw MalformedStream(TooLarge(size));
    event = ParseEvent(wanted);
  } catch (const MalformedStream& error) {
    return on_skipped_(error.what(), MayBeDeletion(wanted));
  }
  on_event_(event);
}

}  // namespace podstall::kube
