#include "base/file.h"

#include <fmt/core.h>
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

std::string ReadFile(const std::string& path, size_t max_bytes) {
  const auto failure = [&](const std::string& why) {
    return FileError(fmt::format("{}: {}", path == "-" ? "standard input" : Printable(path), why));
  };
  const std::unique_ptr<FILE, int (*)(FILE*)> file(
      path == "-" ? stdin : std::fopen(path.c_str(), "rbe"),
      [](FILE* it) { return it == stdin ? 0 : std::fclose(it); });
  if (!file) throw failure(std::generic_category().message(errno));
  std::string bytes;
  std::vector<char> block(size_t{64} << 10);
  while (std::feof(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw failure(std::generic_category().message(errno));
    if (bytes.size() > max_bytes) throw failure(fmt::format("larger than the limit of {} bytes", max_bytes));
  }
  return bytes;
}

bool IsUtf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

std::string ToUtf8(std::string bytes) {
  const bool little_endian = bytes.starts_with("\xFF\xFE");
  if (IsUtf16(bytes)) bytes = FromUtf16(std::move(bytes), little_endian);
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

}  // namespace podstall
