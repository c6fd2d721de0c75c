#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "kube/wire.h"

namespace podstall::kube {

// The views are valid during the callback.
struct WatchFrame {
  enum class Type { kChanged, kDeleted, kBookmark, kError };

  Type type = Type::kChanged;
  std::string_view object;  // Bare. For kError it is a Status, as ParseStatus takes it.
  std::string_view resource_version;
};

// Splits a protobuf watch into its events while it arrives, holding at most one. No I/O; unusable after it
// has thrown.
class WatchParser {
 public:
  using OnSkipped = std::function<void(std::string_view why, bool maybe_deletion)>;

  // `on_skipped` is called for each event that is too large, or broken within a sound frame.
  WatchParser(std::function<void(const WatchFrame&)> on_event, OnSkipped on_skipped);

  // Throws MalformedStream if the framing is lost, and passes on what the callbacks throw.
  void Feed(std::string_view bytes);

  // False if the bytes so far end within an event.
  [[nodiscard]] bool between_events() const { return !frame_size_ && frames_.between_pieces(); }

 private:
  // Each returns false if it needs more bytes.
  bool StepLength(std::string_view& bytes);
  bool StepFrame(std::string_view& bytes);
  void Deliver(std::string_view frame);

  std::function<void(const WatchFrame&)> on_event_;
  OnSkipped on_skipped_;
  FrameReader frames_;
  std::optional<size_t> frame_size_;
  std::optional<bool> skips_deletion_;  // Set once the start of a frame that is too large has been read.
};

}  // namespace podstall::kube
