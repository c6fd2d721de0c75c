#include "kube/watch_parser.h"

#include <utility>

#include "base/text.h"

namespace podstall::kube {
namespace {

constexpr size_t kLengthBytes = 4;
constexpr uint32_t kEventType = 1;
constexpr uint32_t kEventObject = 2;
constexpr uint32_t kExtensionRaw = 1;

WatchEvent::Type ParseType(std::string_view type) {
  if (type == "MODIFIED" || type == "ADDED") return WatchEvent::Type::kChanged;
  if (type == "DELETED") return WatchEvent::Type::kDeleted;
  if (type == "BOOKMARK") return WatchEvent::Type::kBookmark;
  if (type == "ERROR") return WatchEvent::Type::kError;
  throw MalformedStream("an event of the unknown type \"" + Printable(type, 40) + "\"");
}

WatchEvent ParseEvent(std::string_view frame) {
  WatchEvent event{.type = ParseType(BytesField(frame, kEventType)),
                   .object = BytesField(BytesField(frame, kEventObject), kExtensionRaw)};
  if (event.type != WatchEvent::Type::kError) {
    event.object = Unwrap(event.object);
    event.resource_version = ResourceVersionOf(event.object);
  }
  return event;
}

}  // namespace

WatchParser::WatchParser(std::function<void(const WatchEvent&)> on_event,
                         std::function<void(std::string_view)> on_skipped)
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
    if (!frames_.Skip(bytes, *frame_size_)) return false;
    on_skipped_(TooLarge(*frame_size_));
  } else {
    const auto frame = frames_.Take(bytes, *frame_size_);
    if (!frame) return false;
    Deliver(*frame);
  }
  frame_size_.reset();
  return true;
}

void WatchParser::Deliver(std::string_view frame) {
  WatchEvent event;
  try {
    event = ParseEvent(frame);
  } catch (const MalformedStream& error) {
    return on_skipped_(error.what());
  }
  on_event_(event);
}

}  // namespace podstall::kube
