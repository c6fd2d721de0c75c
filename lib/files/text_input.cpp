#include "files/text_input.h"

#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "files/failures.h"

namespace podstall::files {
namespace {

constexpr size_t kBlockBytes = size_t{64} << 10;

// Web pages and chats indent with spaces that YAML and JSON do not take for any. Each file that was appended
// to another may have brought its byte-order mark.
std::string WithPlainSpaces(std::string_view text) {
  return absl::StrReplaceAll({text.data(), text.size()}, {{"\u00A0", " "},
                                                          {"\u2002", " "},
                                                          {"\u2003", " "},
                                                          {"\u2007", " "},
                                                          {"\u202F", " "},
                                                          {"\u3000", " "},
                                                          {"\u200B", ""},
                                                          {"\uFEFF", ""}});
}

// In UTF-8, each of those begins with one of these bytes, and has at most two more.
constexpr std::string_view kOddSpaceStarts = "\xC2\xE2\xE3\xEF";

}  // namespace

// In pieces whose count fits a byte, which the compiler does 16 bytes at a time.
size_t CountLines(std::string_view text) {
  constexpr size_t kPiece = 240;
  size_t lines = 0;
  for (size_t at = 0; at < text.size(); at += kPiece) {
    uint8_t in_piece = 0;
    for (const char character : text.substr(at, kPiece)) in_piece += character == '\n' ? 1 : 0;
    lines += in_piece;
  }
  return lines;
}

TextInput TextInput::OfFile(const std::string& path, size_t max_bytes) {
  return {path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_RDONLY | O_CLOEXEC),
          max_bytes};
}

// zlib's one call for gzipped and plain bytes alike reads only files.
TextInput TextInput::OfBytes(std::string_view bytes, size_t max_bytes) {
  const int file = memfd_create("podstall", MFD_CLOEXEC);
  TextInput text(file, max_bytes);
  if (pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    throw Unreadable("no memory to read it");
  return text;
}

TextInput::TextInput(int file, size_t max_bytes)
    : file_(gzdopen(file, "rb"), gzclose), max_bytes_(max_bytes) {
  if (!file_) throw Unreadable(std::generic_category().message(errno));
  if (struct stat status{}; fstat(file, &status) == 0 && S_ISREG(status.st_mode))
    expected_size_ = static_cast<size_t>(status.st_size);
}

bool TextInput::gzipped() const { return gzdirect(file_.get()) == 0; }

void TextInput::ReadBlock() {
  const size_t held = block_.size();
  block_.resize(held + kBlockBytes);
  const size_t count = gzfread(&block_[held], 1, kBlockBytes, file_.get());
  int code = Z_OK;
  const std::string_view said = gzerror(file_.get(), &code);  // "<fd:3>: why"
  const std::string why(said.substr(said.find(' ') + 1));
  if (code == Z_BUF_ERROR) throw Unreadable(CutOff("the gzip data ends unfinished").what());
  if (code != Z_OK) throw Unreadable(code == Z_ERRNO ? why : fmt::format("damaged gzip data ({})", why));
  block_.resize(held + count);
  bytes_read_ += count;
  CheckSize(std::max(bytes_read_, gzipped() ? 0 : expected_size_));
  ended_ = count < kBlockBytes;
}

void TextInput::CheckSize(size_t size) const {
  if (size <= max_bytes_) return;
  throw Unreadable(fmt::format("{} than the limit of {} bytes{}", gzipped() ? "unpacks to more" : "larger",
                               max_bytes_, max_bytes_ == kMaxHeldBytes ? " for YAML and UTF-16" : ""));
}

void TextInput::Drain() {
  std::string().swap(buffer_);
  consumed_ = 0;
  while (!ended_) {
    block_.clear();
    ReadBlock();
  }
}

// A small file may unpack to more than memory holds, so it is measured first. A pipe cannot be.
void TextInput::LimitHeld(size_t held) {
  if (held <= kMaxPartBytes || max_bytes_ <= kMaxHeldBytes) return;
  max_bytes_ = kMaxHeldBytes;
  if (!gzipped() || expected_size_ == 0) return CheckSize(expected_size_);
  std::string dropped(kBlockBytes, '\0');
  expected_size_ = bytes_read_;
  while (const size_t count = gzfread(dropped.data(), 1, dropped.size(), file_.get()))
    CheckSize(expected_size_ += count);
  gzclearerr(file_.get());  // Reading meets any damage again.
  if (gzseek(file_.get(), static_cast<z_off_t>(bytes_read_), SEEK_SET) < 0)
    throw Unreadable(std::generic_category().message(errno));
}

bool TextInput::More() {
  if (ended_) return false;
  if (pending().size() > kMaxPartBytes) throw PartTooLarge();
  Append();
  return true;
}

void TextInput::Append() {
  const bool is_first = bytes_read_ == 0;
  ReadBlock();
  if (is_first && IsUtf16(block_)) {
    for (; !ended_; ReadBlock()) LimitHeld(block_.size());
    block_ = ToUtf8(std::move(block_));
  }
  if (is_first) lines_end_in_cr_ = Contains(block_, "\r") && !Contains(block_, "\n");
  std::string_view block = block_;
  if (!ended_) block = block.substr(0, block.find_first_of(kOddSpaceStarts, block.size() - 2));
  buffer_.erase(0, std::exchange(consumed_, 0));
  const auto held = std::ssize(buffer_);
  if (std::ranges::any_of(kOddSpaceStarts, [&](char byte) { return Contains(block, {&byte, 1}); })) {
    buffer_ += WithPlainSpaces(block);
  } else {
    buffer_ += block;
  }
  if (lines_end_in_cr_) std::replace(buffer_.begin() + held, buffer_.end(), '\r', '\n');
  block_.erase(0, block.size());
  if (ended_) block_.shrink_to_fit();
}

std::string_view TextInput::Peek(size_t count) {
  while (pending().size() < count && !ended_) Append();
  return pending().substr(0, count);
}

std::string_view TextInput::PeekToLine(std::string_view opening) {
  const auto marker = "\n" + std::string(opening);
  size_t from = 0, end = 0, line_start = 0;
  while ((end = pending().find(marker, from)) == std::string_view::npos) {
    if (const auto last = pending().substr(from).rfind('\n'); last != std::string_view::npos)
      line_start = from + last;
    if (pending().size() - line_start > kMaxPartBytes) throw PartTooLarge();
    if (ended_) return pending();
    from = pending().size() - std::min(pending().size(), marker.size());
    LimitHeld(pending().size());
    // Growing a large string holds it twice for a moment.
    buffer_.reserve(
        std::min(expected_size_, pending().size() > kMaxPartBytes ? max_bytes_ : 2 * kMaxPartBytes));
    Append();
  }
  return pending().substr(0, end + 1);
}

void TextInput::Consume(size_t count) {
  if (count == 0) return;
  const auto text = pending().substr(0, count);
  line_ += CountLines(text);
  at_line_start_ = text.back() == '\n';
  consumed_ += count;
}

void TextInput::SkipLine() {
  size_t end = 0;
  while ((end = pending().find('\n')) == std::string_view::npos) {
    Consume(pending().size());
    if (!More()) return;
  }
  Consume(end + 1);
}

}  // namespace podstall::files
