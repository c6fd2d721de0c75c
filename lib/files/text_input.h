#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;

namespace podstall::files {

// Never holds the zero byte, so that a search for another byte stops at the end of a string.
class ByteSet {
 public:
  constexpr explicit ByteSet(std::string_view bytes) {
    for (const char byte : bytes) has_[static_cast<unsigned char>(byte)] = true;
  }
  [[nodiscard]] constexpr ByteSet Others() const {
    ByteSet others("");
    for (size_t byte = 1; byte < has_.size(); ++byte) others.has_[byte] = !has_[byte];
    return others;
  }
  [[nodiscard]] bool Has(char byte) const { return has_[static_cast<unsigned char>(byte)]; }

 private:
  std::array<bool, 256> has_{};
};

[[nodiscard]] size_t CountLines(std::string_view text);

// The text of a file in UTF-8, without byte-order marks and with plain spaces, held only until it is
// consumed. Offsets count from the first byte that is not. Whatever looks ahead reads as much as it needs,
// which ends the life of earlier views, and may throw Unreadable.
class TextInput {
 public:
  // A file, or standard input for "-". It may be gzipped, and unpack to `max_bytes`.
  [[nodiscard]] static TextInput OfFile(const std::string& path, size_t max_bytes);
  [[nodiscard]] static TextInput OfBytes(std::string_view bytes, size_t max_bytes);

  [[nodiscard]] bool gzipped() const;

  [[nodiscard]] std::string_view pending() const {
    return {buffer_.data() + consumed_, buffer_.size() - consumed_};
  }
  // Adds to pending(). False at the end. Throws Unreadable if that is longer than any object or line may be.
  bool More();
  // Drops the rest of the text, and throws if that is damaged or beyond the limit.
  void Drain();

  [[nodiscard]] bool EndsAt(size_t offset) {
    while (offset >= pending().size()) {
      if (!More()) return true;
    }
    return false;
  }
  // Zero at the end.
  [[nodiscard]] char At(size_t offset) { return EndsAt(offset) ? '\0' : pending()[offset]; }
  // The offset of the first byte from `from` on that is not one of `bytes`, or of the end.
  [[nodiscard]] size_t Skip(size_t from, const ByteSet& bytes) {
    do {
      for (const char* text = pending().data(); bytes.Has(text[from]);) ++from;
    } while (from == pending().size() && More());
    return from;
  }
  // Fewer only at the end.
  [[nodiscard]] std::string_view Peek(size_t count);
  [[nodiscard]] std::string_view PeekAll() { return Peek(SIZE_MAX); }
  // All that comes before the next line that begins with `opening`, or the end.
  [[nodiscard]] std::string_view PeekToLine(std::string_view opening);

  void Consume(size_t count);
  void SkipLine();
  [[nodiscard]] size_t line() const { return line_; }
  [[nodiscard]] bool at_line_start() const { return at_line_start_; }

 private:
  // Takes over the descriptor. Below 0, errno says why there is none.
  TextInput(int file, size_t max_bytes);
  // Adds to `block_`.
  void ReadBlock();
  // Adds a block to `buffer_`.
  void Append();
  // Before each further block of a file that may be held whole.
  void LimitHeld(size_t held);
  void CheckSize(size_t size) const;

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  size_t max_bytes_, expected_size_ = 0, bytes_read_ = 0;
  std::string block_;  // Bytes on their way to `buffer_`.
  std::string buffer_;
  size_t consumed_ = 0, line_ = 1;
  bool ended_ = false, at_line_start_ = true, lines_end_in_cr_ = false;
};

}  // namespace podstall::files
