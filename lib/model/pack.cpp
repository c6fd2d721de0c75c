#include <cstring>
#include <protozero/varint.hpp>

#include "model/decode.h"
#include "model/schema.h"

namespace podstall::model {
namespace {

// Writes the fields of the schema as protobuf, for FromProtobuf to read back. protozero's own writer
// drops an empty submessage, which here still says that it is there, and takes twice the time.
class Writer {
 public:
  [[nodiscard]] std::string_view bytes() const { return {buffer_.data(), size_}; }
  void Clear() { size_ = 0; }

  void operator()(uint32_t number, const char* /*name*/, auto& value) { Write(number, value); }

  void Nested(uint32_t number, const char* /*name*/, auto describe) {
    const size_t before = size_;
    if (WriteMessage(number, describe) == 0) size_ = before;
  }

  template <class Item, class Describe>
  void Each(uint32_t number, const char* /*name*/, std::vector<Item>& items, Describe describe) {
    for (auto& item : items) WriteMessage(number, [&](Writer& f) { describe(f, item); });
  }

  void Present(uint32_t number, const char* /*name*/, bool flag) {
    if (flag) Put(number, kBytes, 0);
  }

  void Optional(uint32_t number, const char* /*name*/, bool flag, auto describe) {
    if (flag) WriteMessage(number, describe);
  }

  void Map(uint32_t number, const char* /*name*/, StringMap& map, bool (* /*keep*/)(std::string_view)) {
    Write(number, map);
  }

  void Quantities(uint32_t number, const char* name, StringMap& map) {
    Each(number, name, map, [](Writer& f, StringMap::value_type& entry) {
      f.Write(1, entry.first);
      f.Nested(2, "", [&](Writer& quantity) { quantity.Write(1, entry.second); });
    });
  }

 private:
  static constexpr uint32_t kVarint = 0, kBytes = 2;  // Wire types.

  void MakeRoom(size_t more) {
    if (size_ + more > buffer_.size()) buffer_.resize(2 * (size_ + more));
  }

  // A field's tag, and then its value or its length.
  void Put(uint32_t number, uint32_t wire_type, uint64_t value) {
    MakeRoom(2 * protozero::max_varint_length);
    char* at = buffer_.data() + size_;
    at += protozero::add_varint_to_buffer(at, number << 3 | wire_type);
    at += protozero::add_varint_to_buffer(at, value);
    size_ = static_cast<size_t>(at - buffer_.data());
  }

  // Returns the length, for which one byte is set aside. Few messages need more, and have to move.
  size_t WriteMessage(uint32_t number, auto describe) {
    Put(number, kBytes, 0);
    const size_t start = size_;
    describe(*this);
    const size_t length = size_ - start;
    if (const auto more = static_cast<size_t>(protozero::length_of_varint(length)) - 1; more > 0) {
      MakeRoom(more);
      std::memmove(buffer_.data() + start + more, buffer_.data() + start, length);
      size_ += more;
    }
    protozero::add_varint_to_buffer(buffer_.data() + start - 1, length);
    return length;
  }

  void Write(uint32_t number, std::string& text) {
    if (!text.empty()) WriteText(number, text);
  }

  // In these, an empty string counts.
  void Write(uint32_t number, std::optional<std::string>& text) {
    if (text) WriteText(number, *text);
  }

  void Write(uint32_t number, std::vector<std::string>& texts) {
    for (const auto& text : texts) WriteText(number, text);
  }

  void WriteText(uint32_t number, const std::string& text) {
    Put(number, kBytes, text.size());
    MakeRoom(text.size());
    size_ += text.copy(buffer_.data() + size_, text.size());
  }

  template <std::integral Number>
  void Write(uint32_t number, Number value) {
    Put(number, kVarint, static_cast<uint64_t>(int64_t{value}));
  }

  void Write(uint32_t number, WallTime& time) {
    WriteMessage(number, [&](Writer& f) {
      f.Write(1, time.time_since_epoch() / 1s);
      if (const auto rest = time.time_since_epoch() % 1s; rest > 0s) f.Write(2, rest / 1ns);
    });
  }

  void Write(uint32_t number, Port& port) {
    Nested(number, "", [&](Writer& f) { f.Write(3, port.text); });
  }

  void Write(uint32_t number, StringMap& map) {
    Each(number, "", map, [](Writer& f, StringMap::value_type& entry) {
      f.Write(1, entry.first);
      f.Write(2, entry.second);
    });
  }

  template <class Value>
  void Write(uint32_t number, std::optional<Value>& value) {
    if (value) Write(number, *value);
  }

  template <class Item>
  void Write(uint32_t number, std::vector<Item>& items) {
    for (auto& item : items) Write(number, item);
  }

  template <class Record>
  requires std::is_class_v<Record>
  void Write(uint32_t number, Record& record) {
    WriteMessage(number, [&](Writer& f) { schema::Describe(f, record); });
  }

  std::vector<char> buffer_;
  size_t size_ = 0;
};

}  // namespace

std::string_view Pack(const Pod& pod) {
  thread_local Writer writer;  // Its buffer grows to the largest record, once.
  writer.Clear();
  // The schema takes records that it may fill, but a Writer only reads them.
  schema::Describe(writer, const_cast<Pod&>(pod));
  return writer.bytes();
}

}  // namespace podstall::model
