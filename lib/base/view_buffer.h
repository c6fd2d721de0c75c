#pragma once

#include <streambuf>
#include <string_view>

namespace podstall {

// Lets a parser that wants a stream read text in place. The text must outlive it.
class ViewBuffer : public std::streambuf {
 public:
  explicit ViewBuffer(std::string_view text) {
    // A stream buffer takes mutable pointers, though reading writes nothing through them.
    auto* begin = const_cast<char*>(text.data());
    setg(begin, begin, begin + text.size());
  }

  [[nodiscard]] size_t consumed() const { return static_cast<size_t>(gptr() - eback()); }
};

}  // namespace podstall
