#include "base/file.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <utf8.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace podstall {
namespace {

std::string FromUtf16(std::string bytes, bool little_endian) {
  std::u16string units(bytes.size() / 2, 0);
  for (size_t i = 0; i < units.size(); ++i) {
    const auto first = static_cast<unsigned char>(bytes[2 * i]);
    const auto second = static_cast<unsigned char>(bytes[2 * i + 1]);
    units[i] = static_cast<char16_t>(little_endian ? second << 8 | first : first << 8 | second);
  }
  std::string().swap(bytes);  // A dump can be large.
  try {
    return utf8::utf16to8(std::u16string_view(units));
  } catch (const utf8::invalid_utf16&) {
    // Half of a surrogate pair, as in a message that was cut short, is no reason to refuse the file.
    std::ranges::replace_if(
        units, [](char16_t unit) { return unit >= 0xD800 && unit <= 0xDFFF; }, u'\uFFFD');
    return utf8::utf16to8(std::u16string_view(units));
  }
}

}  // namespace

InputFile::InputFile(const std::string& path, size_t max_bytes)
    : label_(path == "-" ? "standard input" : Printable(path)),
      file_(path == "-" ? stdin : std::fopen(path.c_str(), "rbe"),
            [](FILE* file) { return file == stdin ? 0 : std::fclose(file); }),
      max_bytes_(max_bytes) {
  if (!file_) Fail(std::generic_category().message(errno));
  if (struct stat status{}; fstat(fileno(file_.get()), &status) == 0 && S_ISREG(status.st_mode))
    size_ = static_cast<size_t>(status.st_size);
  CheckLimit(size_);
}

size_t InputFile::Read(std::span<char> block) {
  const size_t count = std::fread(block.data(), 1, block.size(), file_.get());
  if (std::ferror(file_.get()) != 0) Fail(std::generic_category().message(errno));
  CheckLimit(total_ += count);
  return count;
}

void InputFile::Fail(const std::string& why) const { throw FileError(fmt::format("{}: {}", label_, why)); }

void InputFile::CheckLimit(size_t bytes) const {
  if (bytes > max_bytes_) Fail(fmt::format("larger than the limit of {} bytes", max_bytes_));
}

std::string ReadFile(const std::string& path, size_t max_bytes) {
  InputFile file(path, max_bytes);
  std::string bytes;
  bytes.reserve(file.size());  // Growing a large string holds it twice for a moment.
  std::vector<char> block(size_t{64} << 10);
  while (const size_t count = file.Read(block)) bytes.append(block.data(), count);
  return bytes;
}

std::string ToUtf8(std::string bytes) {
  // Without a mark, UTF-16 shows in the zero byte of its first character, which is ASCII in JSON and YAML.
  const bool marked = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  if (marked || (bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0))) {
    const bool little_endian = bytes[0] == '\xFF' || bytes[1] == 0;
    bytes = FromUtf16(std::move(bytes), little_endian);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

}  // namespace podstall
