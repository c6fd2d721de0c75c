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

std::string ReadFile(const std::string& path, size_t max_bytes) {
  const bool piped = path == "-";
  const auto fail = [&](const std::string& why) {
    return Error(fmt::format("{}: {}", piped ? "standard input" : Printable(path), why));
  };
  const std::unique_ptr<FILE, int (*)(FILE*)> opened(piped ? nullptr : std::fopen(path.c_str(), "rbe"),
                                                     std::fclose);
  FILE* file = piped ? stdin : opened.get();
  if (file == nullptr) throw fail(std::generic_category().message(errno));

  const auto too_large = [&] { return fail(fmt::format("larger than the limit of {} bytes", max_bytes)); };
  std::string bytes;
  // Growing a large string holds it twice for a moment.
  if (struct stat status{}; fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode)) {
    if (static_cast<size_t>(status.st_size) > max_bytes) throw too_large();
    bytes.reserve(static_cast<size_t>(status.st_size));
  }
  std::vector<char> block(size_t{64} << 10);
  while (const size_t count = std::fread(block.data(), 1, block.size(), file)) {
    if (bytes.size() + count > max_bytes) throw too_large();
    bytes.append(block.data(), count);
  }
  if (std::ferror(file) != 0) throw fail(std::generic_category().message(errno));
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
