#pragma once

#include <functional>
#include <mutex>
#include <string_view>
#include <tuple>
#include <vector>

namespace podstall::model {

// The places in a list, by namespace and name. It is filled at the first question, from any thread. The names
// must outlive it.
class NameTable {
 public:
  // Files a place under a namespace and a name.
  using File = std::function<void(std::string_view, std::string_view)>;
  using Describe = std::function<void(size_t place, const File&)>;
  enum class Match : uint8_t { kWhole, kPrefix };

  NameTable(size_t size, Describe describe) : size_(size), describe_(std::move(describe)) {}
  // In order, and each once.
  [[nodiscard]] std::vector<size_t> Find(std::string_view ns, std::string_view name,
                                         Match match = Match::kWhole) const;

 private:
  size_t size_;
  Describe describe_;
  mutable std::once_flag made_;
  mutable std::vector<std::tuple<std::string_view, std::string_view, size_t>> rows_;  // Sorted.
};

}  // namespace podstall::model
