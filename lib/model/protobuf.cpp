#include <fmt/core.h>

#include <protozero/pbf_reader.hpp>

#include "base/error.h"
#include "model/decode.h"
#include "model/details_schema.h"
#include "model/schema.h"

namespace podstall::model {
namespace {

using protozero::pbf_wire_type;

// Stands at one field of a message, and stores it if the schema names its number.
class ProtobufReader {
 public:
  static void ReadMessage(std::string_view bytes, auto describe) {
    protozero::pbf_reader message(bytes.data(), bytes.size());
    ProtobufReader field;
    while (message.next()) {
      field.number_ = message.tag();
      field.type_ = message.wire_type();
      if (field.type_ == pbf_wire_type::varint) {
        field.integer_ = message.get_int64();
      } else if (field.type_ == pbf_wire_type::length_delimited) {
        const auto view = message.get_view();
        field.bytes_ = {view.data(), view.size()};
      } else {
        message.skip();
      }
      describe(field);
    }
  }

  void operator()(uint32_t number, const char* /*name*/, auto& value) {
    if (number == number_) Read(value);
  }

  void Nested(uint32_t number, const char* /*name*/, auto describe) {
    if (number == number_) ReadMessage(Bytes(), describe);
  }

  template <class Item, class Describe>
  void Each(uint32_t number, const char* /*name*/, std::vector<Item>& items, Describe describe) {
    if (number != number_) return;
    Item& item = Append(items);
    ReadMessage(Bytes(), [&](ProtobufReader& field) { describe(field, item); });
  }

  void Present(uint32_t number, const char* /*name*/, bool& flag) const {
    if (number == number_) flag = true;
  }

  void Optional(uint32_t number, const char* name, bool& flag, auto describe) {
    Present(number, name, flag);
    Nested(number, name, describe);
  }

  void Map(uint32_t number, const char* /*name*/, StringMap& map, bool (*keep)(std::string_view)) {
    if (number != number_) return;
    const auto [key, value] = Entry();
    if (keep(key)) Append(map) = {std::string(key), std::string(value)};
  }

  void Quantities(uint32_t number, const char* /*name*/, StringMap& map) {
    if (number != number_) return;
    const auto [key, quantity] = Entry();
    auto& entry = Append(map);
    entry.first = key;
    ReadMessage(quantity, [&](ProtobufReader& field) { field(1, "", entry.second); });
  }

 private:
  // An empty item takes two bytes on the wire and hundreds in a record. This bounds the ratio.
  static constexpr size_t kMaxItems = 20'000;
  // Room for a Pod's five conditions or its labels, in a block that malloc keeps at hand.
  static constexpr size_t kFirstAllocation = 768;

  template <class Item>
  static Item& Append(std::vector<Item>& items) {
    if (items.size() == kMaxItems) throw Error(fmt::format("a list has more than {} items", kMaxItems));
    if (items.size() == 1) items.reserve(kFirstAllocation / sizeof(Item));
    return items.emplace_back();
  }

  void Expect(pbf_wire_type type) const {
    if (type_ != type) RefuseWireType();
  }

  // Apart, so that Expect is small enough to inline.
  [[noreturn, gnu::noinline]] void RefuseWireType() const {
    throw Error(fmt::format("protobuf field {} has the wrong wire type", number_));
  }

  [[nodiscard]] std::string_view Bytes() const {
    Expect(pbf_wire_type::length_delimited);
    return bytes_;
  }

  [[nodiscard]] int64_t Integer() const {
    Expect(pbf_wire_type::varint);
    return integer_;
  }

  [[nodiscard]] std::pair<std::string_view, std::string_view> Entry() const {
    std::pair<std::string_view, std::string_view> entry;
    ReadMessage(Bytes(), [&](ProtobufReader& field) {
      field(1, "", entry.first);
      field(2, "", entry.second);
    });
    return entry;
  }

  void Read(std::string_view& text) const { text = Bytes(); }
  void Read(std::string& text) const {
    if (!Bytes().empty() || !text.empty()) text = bytes_;  // Kubernetes sends its empty strings too.
  }
  void Read(bool& flag) const { flag = Integer() != 0; }
  void Read(int32_t& number) const { number = static_cast<int32_t>(Integer()); }
  void Read(int64_t& number) const { number = Integer(); }
  void Read(StringMap& map) const { Append(map) = Entry(); }
  void Read(Keys& keys) const { Append(keys.names) = Entry().first; }
  void Read(Encoded& part) const { part.bytes = Bytes(); }

  void Read(MaybeTime& time) const {
    constexpr int64_t kFarFuture = int64_t{1} << 40;  // Keeps the arithmetic below from overflowing.
    int64_t seconds = 0;
    int32_t nanos = 0;
    ReadMessage(Bytes(), [&](ProtobufReader& field) {
      field(1, "", seconds);
      field(2, "", nanos);
    });
    time = schema::Believable(
        WallTime{1s * std::clamp<int64_t>(seconds, 0, kFarFuture) + 1ms * (nanos / 1'000'000)});
  }

  void Read(Port& port) const {  // A plain number, or an IntOrString.
    int64_t number = 0;
    if (type_ == pbf_wire_type::varint) {
      number = integer_;
    } else {
      ReadMessage(Bytes(), [&](ProtobufReader& field) {
        field(2, "", number);
        field(3, "", port.text);
      });
    }
    if (port.text.empty()) port.text = std::to_string(number);
  }

  template <class Value>
  void Read(std::optional<Value>& value) const {
    Read(value.emplace());
  }

  template <class Item>
  void Read(std::vector<Item>& items) const {
    Read(Append(items));
  }

  void Read(auto& record) const {
    ReadMessage(Bytes(), [&](ProtobufReader& field) { schema::Describe(field, record); });
  }

  uint32_t number_ = 0;
  pbf_wire_type type_ = pbf_wire_type::unknown;
  int64_t integer_ = 0;
  std::string_view bytes_;
};

void ReadObject(std::string_view bytes, auto describe) try {
  ProtobufReader::ReadMessage(bytes, describe);
} catch (const protozero::exception& error) {
  throw Error(fmt::format("malformed protobuf: {}", error.what()));
}

}  // namespace

Object FromProtobuf(Kind kind, std::string_view bytes) {
  Object result = BlankObject(kind);
  std::visit([&](auto& record) { ReadObject(bytes, [&](auto& field) { schema::Describe(field, record); }); },
             result);
  if (auto* pod = std::get_if<Pod>(&result)) {
    schema::AddDetails(*pod, [&](PodDetails& details) {
      ReadObject(bytes, [&](auto& field) { schema::Describe(field, details); });
    });
  }
  return result;
}

Pod Unpack(std::string_view bytes, SharedDetails details) {
  Pod pod{.details = std::move(details)};
  ReadObject(bytes, [&](auto& field) { schema::Describe(field, pod); });
  return pod;
}

Meta IdentityFromProtobuf(std::string_view bytes) {
  Meta meta;
  ReadObject(bytes, [&](auto& field) {
    field.Nested(1, "metadata", [&](auto& f) { schema::DescribeIdentity(f, meta); });
  });
  return meta;
}

}  // namespace podstall::model
