#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

// Turns values into bytes and back, within one process. Both classes take numbers, times, text, and
// optionals, pairs and vectors of them. For any other type they call `Archive(archive, value)`, which passes
// its fields to `archive`. Name them in a structured binding, so that a field that is added cannot be
// forgotten.
namespace podstall {

class ByteWriter {
 public:
  void operator()(const auto&... values) { (Write(values), ...); }
  // Without a length, for what comes last.
  void Append(std::string_view bytes) { bytes_.append(bytes); }

  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  void Clear() { bytes_.clear(); }

 private:
  template <class Value>
  void Write(const Value& value) {
    if constexpr (std::has_unique_object_representations_v<Value>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      Archive(*this, const_cast<Value&>(value));  // It only hands the fields back.
    }
  }
  void Write(std::string_view text) {
    Write(static_cast<uint32_t>(text.size()));
    Append(text);
  }
  void Write(const std::string& text) { Write(std::string_view{text}); }
  template <class First, class Second>
  void Write(const std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <class Value>
  void Write(const std::optional<Value>& value) {
    Write(value.has_value());
    if (value) Write(*value);
  }
  template <class Item>
  void Write(const std::vector<Item>& items) {
    Write(static_cast<uint32_t>(items.size()));
    for (const auto& item : items) Write(item);
  }

  std::string bytes_;
};

// It trusts its input: that must be what a ByteWriter made of the same types.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (Read(values), ...); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view Take(size_t size) { return std::exchange(rest_, rest_.substr(size)).substr(0, size); }
  template <class Value>
  Value Take() {
    Value value{};
    Read(value);
    return value;
  }

  template <class Value>
  void Read(Value& value) {
    if constexpr (std::has_unique_object_representations_v<Value>) {
      std::memcpy(static_cast<void*>(&value), Take(sizeof value).data(), sizeof value);
    } else {
      Archive(*this, value);
    }
  }
  void Read(std::string_view& text) { text = Take(Take<uint32_t>()); }
  void Read(std::string& text) { text = Take<std::string_view>(); }
  template <class First, class Second>
  void Read(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <class Value>
  void Read(std::optional<Value>& value) {
    value = Take<bool>() ? std::optional(Take<Value>()) : std::nullopt;
  }
  template <class Item>
  void Read(std::vector<Item>& items) {
    items.resize(Take<uint32_t>());
    for (auto& item : items) Read(item);
  }

  std::string_view rest_;
};

}  // namespace podstall
