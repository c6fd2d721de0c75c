#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace podstall::snapshot {

// Bytes that arrive a block at a time, and are held only until they are consumed.
class Input {
 public:
  // Fills the block, or as much of it as there are bytes left, and gives their number.
  using Read = std::function<size_t(std::span<char>)>;
  // This much may be read past the end of pending(). It begins with a zero.
  static constexpr size_t kPadding = 64;

  explicit Input(Read read, size_t expected_size = 0);
  // A file, or standard input for "-". This and More throw FileError.
  [[nodiscard]] static Input OfFile(const std::string& path, size_t max_bytes);
  // `bytes` must outlive it.
  [[nodiscard]] static Input OfBytes(std::string_view bytes);

  // What has arrived and is not consumed. Valid until the next call of More.
  [[nodiscard]] std::string_view pending() const {
    return {buffer_.data() + consumed_, buffer_.size() - consumed_};
  }
  // Adds a block to pending(). False at the end.
  bool More();
  void Consume(size_t count) { consumed_ += count; }
  // All that is not consumed, to the end.
  [[nodiscard]] std::string Rest() &&;

 private:
  Read read_;  // Empty after the end.
  size_t expected_size_;
  std::string buffer_;
  size_t consumed_ = 0;
};

}  // namespace podstall::snapshot
