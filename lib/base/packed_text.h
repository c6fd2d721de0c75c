#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/delta.h"

namespace podstall {

// A long text that repeats itself, such as a scrape, in a tenth of the memory. It is written and then read.
class PackedText {
 public:
  void Append(std::string_view text);
  // Fills the start of `buffer` with what comes next, and returns how much that is. 0 at the end.
  [[nodiscard]] size_t Read(std::span<char> buffer);

  [[nodiscard]] size_t size() const { return size_; }

 private:
  Delta::Base base_;
  std::vector<Delta> parts_;
  std::string tail_;  // Too short for a part.
  size_t size_ = 0;

  size_t parts_read_ = 0;
  std::string reading_;
  size_t bytes_read_ = 0;  // Of `reading_`.
};

}  // namespace podstall
