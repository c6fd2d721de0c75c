#include "snapshot/gzip.h"

#include <fmt/core.h>
#include <zlib.h>

#include <memory>

#include "snapshot/failures.h"

namespace podstall::snapshot {
namespace {

class Inflater {
 public:
  Inflater(Input packed, size_t max_bytes) : packed_(std::move(packed)), max_bytes_(max_bytes) {
    constexpr int kGzipFormat = MAX_WBITS + 16;
    if (inflateInit2(&stream_, kGzipFormat) != Z_OK) throw Error("no memory to unpack it");
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  size_t Read(std::span<char> block) {
    stream_.next_out = reinterpret_cast<Bytef*>(block.data());
    stream_.avail_out = static_cast<uInt>(block.size());
    while (stream_.avail_out > 0 && !ended_) Inflate();
    const size_t count = block.size() - stream_.avail_out;
    total_ += count;
    if (total_ > max_bytes_)
      throw Error(fmt::format("unpacks to more than the limit of {} bytes", max_bytes_));
    return count;
  }

 private:
  void Inflate() {
    if (packed_.pending().empty()) packed_.More();
    const auto offered = packed_.pending();
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(offered.data()));
    stream_.avail_in = static_cast<uInt>(offered.size());
    const int result = inflate(&stream_, Z_NO_FLUSH);
    packed_.Consume(offered.size() - stream_.avail_in);

    if (result == Z_BUF_ERROR) throw CutOff("the gzip data ends unfinished");
    if (result == Z_STREAM_END) {
      ended_ = !IsGzip(packed_);  // Another file may have been appended.
      inflateReset(&stream_);
    } else if (result != Z_OK) {
      throw Error(
          fmt::format("damaged gzip data ({})", stream_.msg != nullptr ? stream_.msg : zError(result)));
    }
  }

  Input packed_;
  size_t max_bytes_, total_ = 0;
  z_stream stream_{};
  bool ended_ = false;
};

}  // namespace

bool IsGzip(Input& input) {
  constexpr std::string_view kMagic = "\x1F\x8B";
  if (input.pending().size() < kMagic.size()) input.More();
  return input.pending().starts_with(kMagic);
}

Input Unpacked(Input input, size_t max_bytes) {
  if (!IsGzip(input)) return input;
  const auto inflater = std::make_shared<Inflater>(std::move(input), max_bytes);
  return Input([inflater](std::span<char> block) { return inflater->Read(block); });
}

}  // namespace podstall::snapshot
