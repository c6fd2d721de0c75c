#include "base/delta.h"

#include <lz4.h>

#include <algorithm>
#include <cstring>

namespace podstall {
namespace {

// A block holds this, the label, and the difference. Without a difference, the bytes are the example's.
// Without an example, they are the difference.
struct Header {
  uint32_t label = 0, difference = 0, whole = 0;
};

// The share of its bytes by which a sibling may be expected to differ.
constexpr size_t kUsualShare = 6;

Header HeaderOf(const char* block) {
  Header header;
  if (block != nullptr) std::memcpy(&header, block, sizeof header);
  return header;
}

int Size(std::string_view bytes) { return static_cast<int>(bytes.size()); }

// Valid until the next call.
std::string_view Difference(std::string_view bytes, const std::shared_ptr<const std::string>& example) {
  thread_local std::string buffer;
  thread_local LZ4_stream_t stream;
  buffer.resize(std::max<size_t>(buffer.size(), LZ4_COMPRESSBOUND(bytes.size())));
  LZ4_loadDict(&stream, example->data(), Size(*example));
  const int size =
      LZ4_compress_fast_continue(&stream, bytes.data(), buffer.data(), Size(bytes), Size(buffer), 1);
  return {buffer.data(), static_cast<size_t>(size)};
}

}  // namespace

Delta::Delta(std::string_view label, std::string_view bytes, Base& base) : example_(base.example_.lock()) {
  auto difference = example_ ? Difference(bytes, example_) : std::string_view{};
  base.excess_ += difference.size() - std::min(difference.size(), bytes.size() / kUsualShare);
  if (!example_ || base.excess_ > bytes.size()) {
    base.example_ = example_ = std::make_shared<const std::string>(bytes);
    base.excess_ = 0;
    difference = {};
  }
  Store(label, difference, bytes.size());
}

void Delta::Store(std::string_view label, std::string_view difference, size_t whole) {
  const Header header{static_cast<uint32_t>(label.size()), static_cast<uint32_t>(difference.size()),
                      static_cast<uint32_t>(whole)};
  // NOLINTNEXTLINE(*-avoid-c-arrays)
  block_ = std::make_unique_for_overwrite<char[]>(sizeof header + label.size() + difference.size());
  std::memcpy(block_.get(), &header, sizeof header);
  std::ranges::copy(difference, std::ranges::copy(label, block_.get() + sizeof header).out);
}

std::string_view Delta::label() const {
  return block_ ? std::string_view(block_.get() + sizeof(Header), HeaderOf(block_.get()).label) : "";
}

std::string Delta::Bytes() const {
  const Header header = HeaderOf(block_.get());
  if (header.difference == 0) return example_ ? *example_ : "";
  const char* const difference = block_.get() + sizeof header + header.label;
  if (!example_) return {difference, header.difference};
  std::string bytes(header.whole, '\0');
  LZ4_decompress_safe_usingDict(difference, bytes.data(), static_cast<int>(header.difference), Size(bytes),
                                example_->data(), Size(*example_));
  return bytes;
}

}  // namespace podstall
