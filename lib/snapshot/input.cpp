#include "snapshot/input.h"

#include <memory>
#include <utility>

#include "base/file.h"

namespace podstall::snapshot {
namespace {

constexpr size_t kBlockBytes = size_t{64} << 10;

}  // namespace

Input::Input(Read read, size_t expected_size) : read_(std::move(read)), expected_size_(expected_size) {}

Input Input::OfFile(const std::string& path, size_t max_bytes) {
  const auto file = std::make_shared<InputFile>(path, max_bytes);
  return Input([file](std::span<char> block) { return file->Read(block); }, file->size());
}

Input Input::OfBytes(std::string_view bytes) {
  const auto read = [bytes](std::span<char> block) mutable {
    const size_t count = bytes.copy(block.data(), block.size());
    bytes.remove_prefix(count);
    return count;
  };
  return Input(read, bytes.size());
}

bool Input::More() {
  if (!read_) return false;
  buffer_.erase(0, std::exchange(consumed_, 0));
  const size_t held = buffer_.size();
  buffer_.resize(held + kBlockBytes + kPadding);
  const size_t count = read_({buffer_.data() + held, kBlockBytes});
  buffer_.resize(held + count);
  if (count < kBlockBytes) read_ = nullptr;
  return count > 0;
}

std::string Input::Rest() && {
  buffer_.erase(0, std::exchange(consumed_, 0));
  // Growing a large string holds it twice for a moment.
  if (read_) buffer_.reserve(expected_size_ + kBlockBytes + kPadding);
  while (More()) {
  }
  return std::move(buffer_);
}

}  // namespace podstall::snapshot
