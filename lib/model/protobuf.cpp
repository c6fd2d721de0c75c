#include <absl/hash/hash.h>
#include <absl/strings/string_view.h>
#include <fmt/core.h>

#include <protozero/pbf_reader.hpp>

#include "base/error.h"
#include "base/weak_pool.h"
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
    for (ProtobufReader field; !bytes.empty(); describe(field)) {
      if (!field.TakeShort(bytes)) bytes = field.Take(bytes);
    }
  }

  [[nodiscard]] uint32_t number() const { return number_; }
  // Equal for equal fields.
  [[nodiscard]] size_t Hash(size_t seed) const {
    return type_ == pbf_wire_type::varint
               ? absl::HashOf(seed, number_, integer_)
               : absl::HashOf(seed, number_, absl::string_view(bytes_.data(), bytes_.size()));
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
    entry.first = std::string(key);
    ReadMessage(quantity, [&](ProtobufReader& field) { field(1, "", entry.second); });
  }

 private:
  // An empty item takes two bytes on the wire and hundreds in a record. This bounds the ratio.
  static constexpr size_t kMaxItems = 20'000;
  // Room for a Pod's five conditions or its labels, in a block that malloc keeps at hand.
  static constexpr size_t kFirstItems = 5, kFirstAllocation = 768;

  // Moves to the first field of `bytes`, and returns the rest.
  [[gnu::noinline]] std::string_view Take(std::string_view bytes) {
    protozero::pbf_reader message(bytes.data(), bytes.size());
    message.next();
    number_ = message.tag();
    type_ = message.wire_type();
    if (type_ == pbf_wire_type::varint) {
      integer_ = message.get_int64();
    } else if (type_ == pbf_wire_type::length_delimited) {
      const auto view = message.get_view();
      bytes_ = {view.data(), view.size()};
    } else {
      message.skip();
    }
    return bytes.substr(bytes.size() - message.length());
  }

  // Four fields in five have a tag of one byte and a length of one byte. This takes only those.
  [[gnu::always_inline]] bool TakeShort(std::string_view& bytes) {
    if (bytes.size() < 2) return false;
    const auto tag = static_cast<uint8_t>(bytes[0]);
    const auto length = static_cast<uint8_t>(bytes[1]);
    if ((tag & 0x87) != 2 || tag < 8 || length >= 0x80 || length > bytes.size() - 2) return false;
    number_ = tag >> 3;
    type_ = pbf_wire_type::length_delimited;
    bytes_ = {bytes.data() + 2, length};
    bytes.remove_prefix(2 + size_t{length});
    return true;
  }

  template <class Item>
  static Item& Append(std::vector<Item>& items) {
    if (items.size() == kMaxItems) throw Error(fmt::format("a list has more than {} items", kMaxItems));
    if (items.empty()) items.reserve(std::min(kFirstItems, kFirstAllocation / sizeof(Item)));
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
    // Kubernetes sends its empty strings too. A new string is made in half the time of an assignment.
    if (!Bytes().empty() || !text.empty()) text = std::string(bytes_);
  }
  void Read(bool& flag) const { flag = Integer() != 0; }
  void Read(int32_t& number) const { number = static_cast<int32_t>(Integer()); }
  void Read(int64_t& number) const { number = Integer(); }
  void Read(StringMap& map) const { Append(map) = StringMap::value_type(Entry()); }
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

  template <class Value>
  void Read(Shared<Value>& shared) const {
    Value value;
    Read(value);
    shared = std::make_shared<const Value>(std::move(value));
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

// A hash of a Pod's namespace and spec, without those parts in which replicas differ and which their details
// lack: the node, the host name, and the volumes of tokens and claims.
size_t DetailsHash(const std::string& ns, std::string_view pod) {
  constexpr uint32_t kSpec = 2, kVolumes = 1, kContainers = 2, kNodeName = 10, kHostname = 16,
                     kInitContainers = 20, kVolumeMounts = 9;
  size_t hash = absl::HashOf(ns);
  std::vector<std::string> volumes;  // They come before the containers on the wire.
  const auto add_of_container = [&](ProtobufReader& field) {
    std::string_view volume;
    field.Nested(kVolumeMounts, "", [&](ProtobufReader& mount) { mount(1, "", volume); });
    if (volume.empty() || std::ranges::count(volumes, volume) > 0) hash = field.Hash(hash);
  };
  const auto add = [&](ProtobufReader& field) {
    const uint32_t number = field.number();
    if (number == kContainers || number == kInitContainers) {
      hash = absl::HashOf(hash, number);
      return field.Nested(number, "", add_of_container);
    }
    if (number == kVolumes) {
      VolumeDetails volume;
      field(number, "", volume);
      if (!schema::IsKept(volume)) return;
      volumes.push_back(std::move(volume.name));
    }
    if (number != kNodeName && number != kHostname) hash = field.Hash(hash);
  };
  ReadObject(pod, [&](ProtobufReader& field) { field.Nested(kSpec, "", add); });
  return hash;
}

// Replicas share their details, which are read once for as long as any of them is kept.
SharedDetails DetailsOf(const std::string& ns, std::string_view pod) {
  thread_local WeakPool<PodDetails> pool;
  auto& known = pool[DetailsHash(ns, pod)];
  if (auto details = known.lock()) return details;
  auto details = schema::ReadDetails(
      [&](PodDetails& record) { ReadObject(pod, [&](auto& field) { schema::Describe(field, record); }); });
  known = details;
  return details;
}

}  // namespace

Object FromProtobuf(Kind kind, std::string_view bytes) {
  Object result = BlankObject(kind);
  std::visit([&](auto& record) { ReadObject(bytes, [&](auto& field) { schema::Describe(field, record); }); },
             result);
  schema::AddDetails(
      result, [&](auto describe) { ReadObject(bytes, describe); },
      [&](const Pod& pod) { return DetailsOf(pod.meta.ns, bytes); });
  return result;
}

Pod Unpack(std::string_view bytes, SharedDetails details) {
  Pod pod{.details = std::move(details)};
  ReadObject(bytes, [&](auto& field) { schema::Describe(field, pod); });
  return pod;
}

Meta IdentityFromProtobuf(std::string_view bytes) {
  Meta meta;
  ReadObject(bytes,
             [&](auto& field) { field.Nested(1, "metadata", [&](auto& f) { DescribeName(f, meta); }); });
  return meta;
}

}  // namespace podstall::model
