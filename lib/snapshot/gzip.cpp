#include "snapshot/gzip.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "snapshot/failures.h"

namespace podstall::snapshot {

std::string Gunzip(std::string_view bytes, size_t max_bytes) {
  constexpr int kGzipFormat = MAX_WBITS + 16;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipFormat) != Z_OK) throw Error("no memory to unpack it");
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, inflateEnd);

  std::string text;
  std::vector<char> block(size_t{64} << 10);
  while (true) {
    const auto offered = std::min(bytes.size(), block.size());
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = static_cast<uInt>(block.size());
    const int result = inflate(&stream, Z_NO_FLUSH);
    bytes.remove_prefix(offered - stream.avail_in);
    text.append(block.data(), block.size() - stream.avail_out);

    if (text.size() > max_bytes)
      throw Error(fmt::format("unpacks to more than the limit of {} bytes", max_bytes));
    if (result == Z_BUF_ERROR) throw CutOff("the gzip data ends unfinished");
    if (result == Z_STREAM_END) {
      if (!IsGzip(bytes)) return text;
      inflateReset(&stream);  // Another file was appended.
    } else if (result != Z_OK) {
      throw Error(fmt::format("damaged gzip data ({})", stream.msg != nullptr ? stream.msg : zError(result)));
    }
  }
}

}  // namespace podstall::snapshot
