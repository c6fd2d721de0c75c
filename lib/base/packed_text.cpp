#include "base/packed_text.h"

#include <utility>

namespace podstall {

void PackedText::Append(std::string_view text) {
  constexpr size_t kShortestPart = 16 << 10;
  size_ += text.size();
  tail_ += text;
  if (tail_.size() < kShortestPart) return;
  parts_.emplace_back("", tail_, base_);
  tail_.clear();
}

size_t PackedText::Read(std::span<char> buffer) {
  if (bytes_read_ == reading_.size()) {
    reading_ = parts_read_ < parts_.size() ? parts_[parts_read_++].Bytes() : std::exchange(tail_, {});
    bytes_read_ = 0;
  }
  const size_t count = reading_.copy(buffer.data(), buffer.size(), bytes_read_);
  bytes_read_ += count;
  return count;
}

}  // namespace podstall
