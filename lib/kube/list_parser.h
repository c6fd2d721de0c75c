#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "kube/wire.h"

namespace podstall::kube {

struct ListMeta {
  std::string resource_version;
  std::string continue_token;  // Empty on the last page.
};

// Splits one page of a protobuf list into its objects while it arrives, holding at most one of them.
// protozero cannot do this, as it needs a message whole. No I/O; unusable after it has thrown.
class ListParser {
 public:
  using Callback = std::function<void(std::string_view)>;

  // `on_object` gets each bare object, and `on_skipped` the reason for each that is too large.
  ListParser(Callback on_object, Callback on_skipped);

  // Throws MalformedStream, and passes on what the callbacks throw.
  void Feed(std::string_view bytes);

  // Throws MalformedStream unless the bytes so far are a whole page.
  [[nodiscard]] ListMeta Finish() const;

 private:
  enum class Expect { kMagic, kKey, kLength, kNumber, kItem, kMeta, kIgnored };

  // Each returns false if it needs more bytes.
  bool Step(std::string_view& bytes);
  bool StepVarint(std::string_view& bytes);
  bool StepPayload(std::string_view& bytes);

  void OnKey(uint64_t key);
  void OnLength(uint64_t length);
  void BeginPayload(Expect kind, uint64_t length);
  void Spend(uint64_t count);
  void EndField();

  Callback on_object_;
  Callback on_skipped_;
  FrameReader frames_;
  Expect expect_ = Expect::kMagic;
  uint64_t varint_ = 0;
  int varint_bits_ = 0;
  uint64_t field_ = 0;
  size_t payload_size_ = 0;
  std::optional<uint64_t> list_left_;  // Set while within the envelope's raw field, which is the list.
  ListMeta meta_;
};

}  // namespace podstall::kube
