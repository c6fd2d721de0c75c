#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace podstall {

// Turns values into bytes or back, within one process. It takes numbers, times, text, and optionals, pairs
// and vectors of them. For any other type it calls `PassFields(archive, value)`, which passes the fields to
// `archive`. Name them in a structured binding, so that a field that is added cannot be forgotten.
class Archive {
 public:
  // Appends to `bytes`, and leaves the values as they are.
  explicit Archive(std::string* bytes) : written_(bytes) {}
  // Fills blank values. It trusts `bytes` to have been written from the same types.
  explicit Archive(std::string_view bytes) : unread_(bytes) {}

  void operator()(auto&... values) { (Pass(values), ...); }
  [[nodiscard]] std::string_view unread() const { return unread_; }

 private:
  void PassBytes(void* data, size_t size) {
    if (written_ != nullptr) {
      written_->append(static_cast<const char*>(data), size);
    } else {
      std::memcpy(data, unread_.data(), size);
      unread_.remove_prefix(size);
    }
  }
  void PassSize(auto& items) {
    auto size = static_cast<uint32_t>(items.size());
    Pass(size);
    items.resize(size);
  }

  template <class Value>
  void Pass(Value& value) {
    if constexpr (std::has_unique_object_representations_v<Value>) {
      PassBytes(&value, sizeof value);
    } else {
      PassFields(*this, value);
    }
  }
  void Pass(std::string& text) {
    PassSize(text);
    PassBytes(text.data(), text.size());
  }
  template <class First, class Second>
  void Pass(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <class Value>
  void Pass(std::optional<Value>& value) {
    bool is_set = value.has_value();
    Pass(is_set);
    if (is_set) Pass(value ? *value : value.emplace(Value{}));
  }
  template <class Item>
  void Pass(std::vector<Item>& items) {
    PassSize(items);
    for (auto& item : items) Pass(item);
  }

  std::string* written_ = nullptr;
  std::string_view unread_;
};

}  // namespace podstall
