#include <simdjson.h>

#include "model/decode.h"
#include "model/details_schema.h"
#include "model/schema.h"

namespace podstall::model {
namespace {

namespace dom = simdjson::dom;

struct NotPlain {};

// Stands at one JSON object. Null counts as absent. Throws NotPlain at a value of another type than the API
// server would write.
class PlainReader {
 public:
  // Those of all the objects that are open, since each is searched many times.
  using Members = std::vector<std::pair<std::string_view, dom::element>>;

  PlainReader(dom::element value, Members& members) : members_(members), first_(members.size()) {
    for (const auto member : As<dom::object>(value)) {
      if (!member.value.is_null()) members.emplace_back(member.key, member.value);
    }
  }
  PlainReader(const PlainReader&) = delete;
  PlainReader& operator=(const PlainReader&) = delete;
  ~PlainReader() { members_.resize(first_); }

  void operator()(uint32_t /*number*/, const char* name, auto& value) {
    if (const auto* child = Child(name)) Read(*child, value);
  }

  void Nested(uint32_t /*number*/, const char* name, auto describe) {
    if (name == schema::kInlined) return describe(*this);
    if (const auto* child = Child(name)) Enter(*child, describe);
  }

  template <class Item, class Describe>
  void Each(uint32_t /*number*/, const char* name, std::vector<Item>& items, Describe describe) {
    const auto* child = Child(name);
    if (child == nullptr) return;
    for (const auto element : As<dom::array>(*child))
      Enter(element, [&](PlainReader& fields) { describe(fields, items.emplace_back()); });
  }

  void Present(uint32_t /*number*/, const char* name, bool& flag) const { flag = Child(name) != nullptr; }

  void Optional(uint32_t number, const char* name, bool& flag, auto describe) {
    Present(number, name, flag);
    Nested(number, name, describe);
  }

  void Map(uint32_t /*number*/, const char* name, StringMap& map, bool (*keep)(std::string_view)) const {
    if (const auto* child = Child(name)) Read(*child, map, keep);
  }

  void Quantities(uint32_t number, const char* name, StringMap& map) { (*this)(number, name, map); }

 private:
  template <class Value>
  static Value As(dom::element element) {
    Value value{};
    if (element.get(value) != simdjson::SUCCESS) throw NotPlain{};
    return value;
  }

  // Valid until another object is entered.
  [[nodiscard]] const dom::element* Child(std::string_view name) const {
    for (size_t i = first_; i < members_.size(); ++i) {
      if (members_[i].first == name) return &members_[i].second;
    }
    return nullptr;
  }

  void Enter(dom::element value, auto describe) {
    PlainReader fields(value, members_);
    describe(fields);
  }

  static void Read(dom::element value, std::string& text) { text = As<std::string_view>(value); }
  static void Read(dom::element value, bool& flag) { flag = As<bool>(value); }
  static void Read(dom::element value, int64_t& number) { number = As<int64_t>(value); }

  static void Read(dom::element value, int32_t& number) {
    const auto wide = As<int64_t>(value);
    if (!std::in_range<int32_t>(wide)) throw NotPlain{};
    number = static_cast<int32_t>(wide);
  }

  static void Read(dom::element value, Port& port) {
    port.text = value.is_string() ? As<std::string_view>(value) : std::to_string(As<int64_t>(value));
  }

  static void Read(dom::element value, MaybeTime& time) {
    const auto parsed = ParseTime(As<std::string_view>(value));
    if (!parsed) throw NotPlain{};
    time = schema::Believable(*parsed);
  }

  static void Read(dom::element value, StringMap& map, bool (*keep)(std::string_view) = nullptr) {
    const auto entries = As<dom::object>(value);
    if (keep == nullptr) map.reserve(entries.size());
    for (const auto entry : entries) {
      if (keep == nullptr || keep(entry.key)) map.emplace_back(entry.key, As<std::string_view>(entry.value));
    }
    if (!std::ranges::is_sorted(map)) std::ranges::sort(map);
  }

  template <class Value>
  void Read(dom::element value, std::optional<Value>& optional) {
    Read(value, optional.emplace());
  }

  template <class Record>
  void Read(dom::element value, Shared<Record>& shared) {
    Record record;
    Read(value, record);
    shared = std::make_shared<const Record>(std::move(record));
  }

  template <class Item>
  void Read(dom::element value, std::vector<Item>& items) {
    const auto elements = As<dom::array>(value);
    items.reserve(items.size() + elements.size());
    for (const auto element : elements) Read(element, items.emplace_back());
  }

  void Read(dom::element value, auto& record) {
    Enter(value, [&](PlainReader& fields) { schema::Describe(fields, record); });
  }

  Members& members_;
  const size_t first_;
};

}  // namespace

std::optional<Object> FromPlainJson(Kind kind, const dom::element& object) try {
  if (kind != Kind::kPod && kind != Kind::kEvent) return std::nullopt;
  thread_local PlainReader::Members members;
  members.clear();
  PlainReader reader(object, members);
  std::optional result = BlankObject(kind);
  if (auto* pod = std::get_if<Pod>(&*result)) {
    schema::Describe(reader, *pod);
    if (schema::NeedsDetails(*pod)) {
      pod->details = schema::ReadDetails([&](PodDetails& details) { schema::Describe(reader, details); });
      Redact(*pod);
    }
  } else {
    schema::Describe(reader, std::get<Event>(*result));
  }
  return result;
} catch (const NotPlain&) {
  return std::nullopt;
}

}  // namespace podstall::model
