#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string>

#include "base/error.h"

namespace podstall {

// A file cannot be read, or holds too much. The text has its path and the reason.
class FileError : public Error {
 public:
  using Error::Error;
};

// A file of at most `max_bytes`, or standard input for "-". Throws FileError.
class InputFile {
 public:
  InputFile(const std::string& path, size_t max_bytes);

  // 0 unless it is a regular file.
  [[nodiscard]] size_t size() const { return size_; }
  // Fills `block`, or as much of it as there are bytes left, and gives their number.
  size_t Read(std::span<char> block);

 private:
  void Fail(const std::string& why) const;
  void CheckLimit(size_t bytes) const;

  std::string label_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  size_t max_bytes_, size_ = 0, total_ = 0;
};

// All the bytes of such a file.
[[nodiscard]] std::string ReadFile(const std::string& path, size_t max_bytes);

// Text as editors and shells save it (UTF-8 or UTF-16, with or without a byte-order mark), as UTF-8
// without a mark. Line ends stay as they are.
[[nodiscard]] std::string ToUtf8(std::string bytes);

}  // namespace podstall
