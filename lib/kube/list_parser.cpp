#include "kube/list_parser.h"

#include <fmt/core.h>

#include <utility>

namespace podstall::kube {
namespace {

constexpr uint64_t kEnvelopeRaw = 2;
constexpr uint64_t kListMetadata = 1;
constexpr uint64_t kListItem = 2;
constexpr uint32_t kListMetaVersion = 2;
constexpr uint32_t kListMetaContinue = 3;

enum WireType : uint64_t { kVarint = 0, kFixed64 = 1, kLengthDelimited = 2, kFixed32 = 5 };

}  // namespace

ListParser::ListParser(Callback on_object, Callback on_skipped)
    : on_object_(std::move(on_object)), on_skipped_(std::move(on_skipped)) {}

void ListParser::Feed(std::string_view bytes) {
  while (Step(bytes)) {
  }
}

ListMeta ListParser::Finish() const {
  if (expect_ != Expect::kKey || varint_bits_ != 0 || list_left_)
    throw MalformedStream("the list is cut short");
  if (meta_.resource_version.empty()) throw MalformedStream("the list has no resourceVersion");
  return meta_;
}

bool ListParser::Step(std::string_view& bytes) {
  if (expect_ == Expect::kKey || expect_ == Expect::kLength || expect_ == Expect::kNumber) {
    return StepVarint(bytes);
  }
  if (expect_ != Expect::kMagic) return StepPayload(bytes);
  const auto magic = frames_.Take(bytes, kProtobufMagic.size());
  if (!magic) return false;
  if (*magic != kProtobufMagic) throw MalformedStream("the answer is not Kubernetes protobuf");
  expect_ = Expect::kKey;
  return true;
}

bool ListParser::StepVarint(std::string_view& bytes) {
  if (bytes.empty()) return false;
  const auto byte = static_cast<unsigned char>(bytes.front());
  bytes.remove_prefix(1);
  Spend(1);
  if (varint_bits_ >= 64) throw MalformedStream("the list holds a number of more than 64 bits");
  varint_ |= static_cast<uint64_t>(byte & 0x7F) << varint_bits_;
  varint_bits_ += 7;
  if (byte >= 0x80) return true;

  const uint64_t value = std::exchange(varint_, 0);
  varint_bits_ = 0;
  if (expect_ == Expect::kKey) {
    OnKey(value);
  } else if (expect_ == Expect::kLength) {
    OnLength(value);
  } else {
    EndField();
  }
  return true;
}

bool ListParser::StepPayload(std::string_view& bytes) {
  if (expect_ == Expect::kIgnored) {
    if (!frames_.Skip(bytes, payload_size_)) return false;
  } else {
    const auto payload = frames_.Take(bytes, payload_size_);
    if (!payload) return false;
    if (expect_ == Expect::kItem) {
      on_object_(*payload);
    } else {
      meta_.resource_version = BytesField(*payload, kListMetaVersion);
      meta_.continue_token = BytesField(*payload, kListMetaContinue);
    }
  }
  EndField();
  return true;
}

void ListParser::OnKey(uint64_t key) {
  field_ = key >> 3;
  if (field_ == 0) throw MalformedStream("the list holds a field numbered 0");
  switch (key & 7) {
    case kVarint:
      expect_ = Expect::kNumber;
      return;
    case kLengthDelimited:
      expect_ = Expect::kLength;
      return;
    case kFixed64:
      return BeginPayload(Expect::kIgnored, 8);
    case kFixed32:
      return BeginPayload(Expect::kIgnored, 4);
    default:
      throw MalformedStream("the list holds a field of an unknown wire type");
  }
}

void ListParser::OnLength(uint64_t length) {
  if (!list_left_ && field_ == kEnvelopeRaw) {
    list_left_ = length;
    return EndField();
  }
  if (length > kMaxPlausibleBytes)
    throw MalformedStream(fmt::format("the list holds a field of {} bytes", length));
  if (!list_left_ || (field_ != kListItem && field_ != kListMetadata)) {
    return BeginPayload(Expect::kIgnored, length);
  }
  if (length <= kMaxObjectBytes)
    return BeginPayload(field_ == kListItem ? Expect::kItem : Expect::kMeta, length);
  BeginPayload(Expect::kIgnored, length);
  on_skipped_(TooLarge(length));
}

void ListParser::BeginPayload(Expect kind, uint64_t length) {
  Spend(length);
  expect_ = kind;
  payload_size_ = length;
}

void ListParser::Spend(uint64_t count) {
  if (!list_left_) return;
  if (count > *list_left_) throw MalformedStream("a field runs past the end of the list");
  *list_left_ -= count;
}

void ListParser::EndField() {
  expect_ = Expect::kKey;
  if (list_left_ == 0) list_left_.reset();
}

}  // namespace podstall::kube
