#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace podstall {

// Bytes that are kept as their difference from an earlier sibling's. What is known of a workload's replicas
// differs in little but names and times.
class Delta {
 public:
  // What siblings share. It takes a new example when the old one no longer fits them.
  class Base {
    friend Delta;
    std::weak_ptr<const std::string> example_;
    size_t excess_ = 0;  // Bytes that a better example might have saved.
  };

  Delta() = default;
  // For a few bytes, which are not worth comparing.
  explicit Delta(std::string_view bytes) { Store("", bytes, bytes.size()); }
  // `label` is kept as it is, to be read without the rest.
  Delta(std::string_view label, std::string_view bytes, Base& base);

  explicit operator bool() const { return block_ != nullptr; }
  [[nodiscard]] std::string_view label() const;
  [[nodiscard]] std::string Bytes() const;

 private:
  void Store(std::string_view label, std::string_view difference, size_t whole);

  std::shared_ptr<const std::string> example_;
  std::unique_ptr<char[]> block_;  // NOLINT(*-avoid-c-arrays): a string would add 24 bytes to every Pod.
};

}  // namespace podstall
