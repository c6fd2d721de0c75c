#include "kube/watch_parser.h"

#include <utility>

#include "base/text.h"

namespace podstall::kube {
namespace {

constexpr size_t kLengthBytes = 4;
constexpr size_t kTypeBytes = 10;  // The type is the first field of a frame.
constexpr uint32_t kEventType = 1;
constexpr uint32_t kEventObject = 2;
constexpr uint32_t kExtensionRaw = 1;

WatchFrame::Type ParseType(std::string_view type) {
  if (type == "MODIFIED" || type == "ADDED") return WatchFrame::Type::kChanged;
  if (type == "DELETED") return WatchFrame::Type::kDeleted;
  if (type == "BOOKMARK") return WatchFrame::Type::kBookmark;
  if (type == "ERROR") return WatchFrame::Type::kError;
  throw MalformedStream("an event of the unknown type \"" + Printable(type, 40) + "\"");
}

bool MayBeDeletion(std::string_view frame) {
  return !frame.starts_with("\n\5ADDED") && !frame.starts_with("\n\10MODIFIED") &&
         !frame.starts_with("\n\10BOOKMARK");
}

WatchFrame ParseEvent(std::string_view frame) {
  WatchFrame event{.type = ParseType(BytesField(frame, kEventType)),
                   .object = BytesField(BytesField(frame, kEventObject), kExtensionRaw)};
  if (event.type != WatchFrame::Type::kError) {
    event.object = Unwrap(event.object);
    event.resource_version = ResourceVersionOf(event.object);
  }
  return event;
}

}  // namespace

WatchParser::WatchParser(std::function<void(const WatchFrame&)> on_event, OnSkipped on_skipped)
    : on_event_(std::move(on_event)), on_skipped_(std::move(on_skipped)) {}

void WatchParser::Feed(std::string_view bytes) {
  while (frame_size_ ? StepFrame(bytes) : StepLength(bytes)) {
  }
}

bool WatchParser::StepLength(std::string_view& bytes) {
  const auto prefix = frames_.Take(bytes, kLengthBytes);
  if (!prefix) return false;
  size_t size = 0;
  for (const unsigned char byte : *prefix) size = size << 8 | byte;
  if (size == 0 || size > kMaxPlausibleBytes) throw MalformedStream("the answer is not a protobuf watch");
  frame_size_ = size;
  return true;
}

bool WatchParser::StepFrame(std::string_view& bytes) {
  if (*frame_size_ > kMaxObjectBytes) {
    if (!skips_deletion_) {
      const auto start = frames_.Take(bytes, kTypeBytes);
      if (!start) return false;
      skips_deletion_ = MayBeDeletion(*start);
    }
    if (!frames_.Skip(bytes, *frame_size_ - kTypeBytes)) return false;
    on_skipped_(TooLarge(*frame_size_), *std::exchange(skips_deletion_, std::nullopt));
  } else {
    const auto frame = frames_.Take(bytes, *frame_size_);
    if (!frame) return false;
    Deliver(*frame);
  }
  frame_size_.reset();
  return true;
}

void WatchParser::Deliver(std::string_view frame) {
  WatchFrame event;
  try {
    event = ParseEvent(frame);
  } catch (const MalformedStream& error) {
    return on_skipped_(error.what(), MayBeDeletion(frame));
  }
  on_event_(event);
}

}  // namespace podstall::kube
