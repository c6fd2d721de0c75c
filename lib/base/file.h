#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace podstall {

// A file cannot be read, or holds too much. The text has its path and the reason.
class FileError : public Error {
 public:
  using Error::Error;
};

// The bytes of a file of at most `max_bytes`, or of standard input for "-". Throws FileError.
[[nodiscard]] std::string ReadFile(const std::string& path, size_t max_bytes);

// Whether they begin with the byte-order mark of UTF-16.
[[nodiscard]] bool IsUtf16(std::string_view bytes);

// UTF-8, or UTF-16 with its byte-order mark, as UTF-8 without a mark. Line ends stay as they are.
[[nodiscard]] std::string ToUtf8(std::string bytes);

}  // namespace podstall
