#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "model/decode.h"
#include "model/details_schema.h"
#include "model/schema.h"

namespace podstall::model {
namespace {

using nlohmann::json;

// Stands at one JSON value, and knows the way there for error messages. Null counts as absent.
class JsonReader {
 public:
  JsonReader(const json& value, const JsonReader* parent, std::string_view name)
      : value_(value), parent_(parent), name_(name) {}

  void operator()(uint32_t /*number*/, const char* name, auto& value) const {
    if (auto child = Child(name)) child->Read(value);
  }

  void Nested(uint32_t /*number*/, const char* name, auto describe) {
    if (name == schema::kInlined) return describe(*this);
    if (auto child = Child(name)) describe(*child);
  }

  template <class Item, class Describe>
  void Each(uint32_t /*number*/, const char* name, std::vector<Item>& items, Describe describe) const {
    if (auto child = Child(name)) child->ReadList(items, describe);
  }

  void Present(uint32_t /*number*/, const char* name, bool& flag) const { flag = Child(name).has_value(); }

  void Optional(uint32_t number, const char* name, bool& flag, auto describe) {
    Present(number, name, flag);
    Nested(number, name, describe);
  }

  void Map(uint32_t /*number*/, const char* name, StringMap& map, bool (*keep)(std::string_view)) const {
    if (auto child = Child(name)) child->Read(map, keep);
  }

  void Quantities(uint32_t number, const char* name, StringMap& map) const { (*this)(number, name, map); }

  // People blank out commands and variables before they share a Pod.
  void ReadIfSound(InitCommand& command) {
    try {
      Read(command);
    } catch (const Error&) {
      command = {};
    }
  }

 private:
  [[nodiscard]] std::string Path() const {
    if (parent_ == nullptr) return "the object";
    return parent_->parent_ == nullptr ? Printable(name_) : parent_->Path() + "." + Printable(name_, 100);
  }

  void Expect(bool holds, std::string_view what) const {
    if (!holds) throw Error(fmt::format("{} should be {}", Path(), what));
  }

  [[nodiscard]] std::optional<JsonReader> Child(const char* name) const {
    Expect(value_.is_object(), "an object");
    const auto child = value_.find(name);
    if (child == value_.end() || child->is_null()) return std::nullopt;
    return JsonReader(*child, this, name);
  }

  template <class Item, class ReadItem>
  void ReadList(std::vector<Item>& items, ReadItem read) const {
    Expect(value_.is_array(), "a list");
    for (const auto& element : value_) {
      const auto index = std::to_string(items.size());
      JsonReader child(element, this, index);
      read(child, items.emplace_back());
    }
  }

  // Manifests leave the quotes off numbers such as `cpu: 2`.
  void Read(std::string& text) {
    Expect(value_.is_primitive(), "a string");
    if (!value_.is_null()) text = value_.is_string() ? value_.get<std::string>() : value_.dump();
  }

  void Read(Port& port) { Read(port.text); }
  void Read(Encoded& part) { part.bytes = value_.dump(-1, ' ', false, json::error_handler_t::replace); }

  void Read(Keys& keys) {
    Expect(value_.is_object(), "an object");
    for (const auto& entry : value_.items()) keys.names.push_back(entry.key());
  }

  void Read(bool& flag) {
    Expect(value_.is_boolean(), "true or false");
    flag = value_.get<bool>();
  }

  // Tools that have passed it on may write 3 as 3.0 or "3".
  void Read(int64_t& number) {
    if (value_.is_number_integer()) {
      number = value_.get<int64_t>();
      return;
    }
    std::string text;
    if (value_.is_primitive()) Read(text);
    if (text.ends_with(".0")) text.resize(text.size() - 2);
    const auto parsed = ParseNumber<int64_t>(text);
    Expect(parsed.has_value(), "a whole number");
    number = *parsed;
  }

  void Read(int32_t& number) {
    int64_t wide = 0;
    Read(wide);
    Expect(std::in_range<int32_t>(wide), "a 32-bit number");
    number = static_cast<int32_t>(wide);
  }

  void Read(MaybeTime& time) {
    const auto parsed = value_.is_string() ? ParseTime(value_.get_ref<const std::string&>()) : std::nullopt;
    Expect(parsed.has_value(), "a time such as 2026-01-02T15:04:05Z");
    time = schema::Believable(*parsed);
  }

  void Read(StringMap& map, bool (*keep)(std::string_view) = nullptr) {
    Expect(value_.is_object(), "an object");
    for (const auto& [key, value] : value_.get_ref<const json::object_t&>()) {
      if (keep == nullptr || keep(key)) JsonReader(value, this, key).Read(map.emplace_back(key, "").second);
    }
  }

  template <class Value>
  void Read(std::optional<Value>& value) {
    Read(value.emplace());
  }

  template <class Value>
  void Read(Shared<Value>& shared) {
    Value value;
    Read(value);
    shared = std::make_shared<const Value>(std::move(value));
  }

  template <class Item>
  void Read(std::vector<Item>& items) {
    ReadList(items, [](JsonReader& child, Item& item) { child.Read(item); });
  }

  void Read(auto& record) { schema::Describe(*this, record); }

  const json& value_;
  const JsonReader* parent_;
  std::string_view name_;
};

}  // namespace

Object FromJson(Kind kind, const json& object) {
  JsonReader reader(object, nullptr, "");
  Object result = BlankObject(kind);
  std::visit([&](auto& record) { schema::Describe(reader, record); }, result);
  const auto read = [&](auto describe) {
    try {
      describe(reader);
      return true;
    } catch (const Error&) {  // People blank out commands and variables before they share a Pod.
      return false;
    }
  };
  schema::AddDetails(result, read, [&](const Pod& /*pod*/) {
    return schema::ReadDetails([&](PodDetails& details) {
      if (!read([&](auto& f) { schema::Describe(f, details); })) details = {};
    });
  });
  return result;
}

}  // namespace podstall::model
