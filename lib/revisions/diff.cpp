#include "revisions/diff.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "base/harmless.h"
#include "base/mask.h"
#include "base/text.h"
#include "model/workload_kinds.h"

namespace podstall::revisions {
namespace {

using nlohmann::json;
using Items = std::map<std::string, const json*>;

constexpr size_t kMaxValue = 240;
constexpr size_t kMaxField = 400;
// How much of what two long values share is kept before their first difference.
constexpr size_t kContext = 40;

const json kNone;

const json& MemberOf(const json& object, const std::string& name) {
  const auto member = object.find(name);
  return member == object.end() ? kNone : *member;
}

// Removes a member, and returns it.
json Take(json& object, std::initializer_list<std::string_view> path) {
  json* parent = nullptr;
  json* value = &object;
  for (const auto name : path) {
    if (!value->contains(name)) return {};
    parent = std::exchange(value, &(*value)[std::string(name)]);
  }
  json taken = std::move(*value);
  parent->erase(std::string(*std::prev(path.end())));
  return taken;
}

// Removes what differs between any two revisions, or only repeats another field. Returns the restart's time.
json TakeNoise(json& pod) {
  Take(pod, {"metadata", "creationTimestamp"});
  for (const auto& row : model::WorkloadKinds()) {
    if (row.HasReplicaSets()) Take(pod, {"metadata", "labels", row.hash_label});
  }
  if (MemberOf(pod, "spec").contains("serviceAccountName")) Take(pod, {"spec", "serviceAccount"});
  return Take(pod, {"metadata", "annotations", kRestartedAt});
}

// Its keys are the user's own, so that only they say what a value is.
bool IsFreeMap(std::string_view name) {
  return OneOf(name, {"annotations", "labels", "nodeSelector", "volumeAttributes", "options"});
}

// Where a value stands.
struct Place {
  std::string path;
  std::string name;    // Of the member that holds it, or its list.
  std::string parent;  // Likewise, of what holds that.
  // For a value that the API leaves to the user: the variable, header or key that it is given to.
  std::optional<std::string> given_to;

  [[nodiscard]] Place Member(const std::string& key, const json& object) const {
    if (IsFreeMap(name)) return {fmt::format("{}[{}]", path, key), "", name, key};
    Place member{path.empty() ? key : path + "." + key, key, name.empty() ? parent : name, given_to};
    if (key != "value") return member;
    const auto& named = MemberOf(object, "name");
    member.given_to = named.is_string() ? named.get<std::string>() : "value";
    if (!named.is_null()) member.path = path;  // env[DB_HOST] says as much as env[DB_HOST].value.
    return member;
  }
  [[nodiscard]] Place Item(std::string_view key) const {
    return {fmt::format("{}[{}]", path, key), "", name, given_to};
  }
};

std::string PlainText(const json& value) {
  return value.is_string() ? value.get<std::string>()
                           : value.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string HarmlessText(const std::string& text, const Place& place) {
  // What the API itself defines is a name, an image, a path, an amount or one of a few words. So is a label.
  static const LazyRE2 kName{R"([\w./:@+'\[\]-]*)"};
  if (place.parent == "httpGet" && place.name == "path") return HarmlessPath(text).text;
  const bool label =
      OneOf(place.parent, {"labels", "nodeSelector"}) && !LooksSecret(place.given_to.value_or(""));
  if ((label || !place.given_to) && RE2::FullMatch(text, *kName) && !Contains(text, "://"))
    return Masked(text);
  const auto name = place.given_to.value_or(place.name);
  // A header is a secret, unless it is one of the usual few.
  return HarmlessValue(place.parent == "httpHeaders" && !IsPublicHeader(name) ? "secret" : name, text).text;
}

std::string ValueText(const json& value, const Place& place, Values values) {
  if (value.is_null()) return "";
  const bool image = place.name == "image" && value.is_string();
  if (values == Values::kImages && !image) return std::string(kMask);
  if (value.is_primitive())
    return values == Values::kAll ? PlainText(value) : HarmlessText(PlainText(value), place);
  std::vector<std::string> parts;
  if (value.is_array() && OneOf(place.name, {"command", "args"})) {
    for (const auto& word : value) parts.push_back(PlainText(word));
    return values == Values::kAll ? Join(parts, " ") : HarmlessCommand(parts).text;
  }
  for (const auto& [key, child] : value.items()) {
    parts.push_back(value.is_array() ? ValueText(child, place.Item(key), values)
                                     : key + ": " + ValueText(child, place.Member(key, value), values));
  }
  if (value.is_object()) return "{" + Join(parts, ", ") + "}";
  const bool flat = std::none_of(value.begin(), value.end(), std::mem_fn(&json::is_structured));
  return flat ? Join(parts, " ") : "[" + Join(parts, ", ") + "]";
}

// The items by `key`, if each has one of its own.
std::optional<Items> ByKey(const json& list, const std::string& key) {
  Items items;
  for (const auto& item : list) {
    const auto& id = MemberOf(item, key);
    if (id.is_null() || id.is_structured() || !items.emplace(PlainText(id), &item).second)
      return std::nullopt;
  }
  return items;
}

class Differ {
 public:
  explicit Differ(Values values) : values_(values) {}

  void Compare(const json& from, const json& to, const Place& place) {
    if (from == to) return;
    const auto both = [&](json::value_t type) {
      return (from.is_null() || from.type() == type) && (to.is_null() || to.type() == type);
    };
    const bool in_both = !from.is_null() && !to.is_null();
    const bool opened = in_both || IsFreeMap(place.name) || OneOf(place.name, {"metadata", "resources"});
    if (opened && both(json::value_t::object)) return CompareMembers(from, to, place);
    if (both(json::value_t::array) && CompareItems(from, to, place)) return;
    if (!in_both && from.empty() && to.empty() && place.name != "emptyDir") return;
    Add(place, ValueText(from, place, values_), ValueText(to, place, values_));
  }

  std::vector<Change> changes;

 private:
  void CompareMembers(const json& from, const json& to, const Place& place) {
    std::set<std::string> keys;
    for (const auto* object : {&from, &to}) {
      for (const auto& member : object->items()) keys.insert(member.key());
    }
    for (const auto& key : keys)
      Compare(MemberOf(from, key), MemberOf(to, key), place.Member(key, to.is_null() ? from : to));
  }

  // Returns false if the lists can only be shown whole.
  bool CompareItems(const json& from, const json& to, const Place& place) {
    for (const std::string key : {"name", "mountPath", "containerPort", "key", "topologyKey", "ip"}) {
      const auto before = ByKey(from, key);
      const auto after = ByKey(to, key);
      if (!before || !after) continue;
      for (const auto& [id, item] : *after) {
        const auto old = before->find(id);
        if (old != before->end()) {
          Compare(*old->second, *item, place.Item(id));
        } else {
          Add(place.Item(id), "", ItemText(*item, key, place.Item(id)));
        }
      }
      for (const auto& [id, item] : *before) {
        if (!after->contains(id)) Add(place.Item(id), ItemText(*item, key, place.Item(id)), "");
      }
      // Init containers run in their order, and a variable can refer only to earlier ones.
      if (OneOf(place.name, {"initContainers", "env"})) {
        const auto [old_order, new_order] = std::pair(Order(from, key, *after), Order(to, key, *before));
        if (old_order != new_order) Add({place.path + " (order)"}, old_order, new_order);
      }
      return true;
    }
    if (from.size() != to.size() || !from.front().is_object()) return false;
    for (size_t i = 0; i < from.size(); ++i) Compare(from[i], to[i], place.Item(std::to_string(i)));
    return true;
  }

  // An item that was added or removed, without the key that its path already gives.
  [[nodiscard]] std::string ItemText(const json& item, const std::string& key, const Place& place) const {
    if (item.size() == 1) return ValueText(item.front(), place, values_);
    if (item.size() == 2 && item.contains("value"))
      return ValueText(item["value"], place.Member("value", item), values_);
    if (values_ == Values::kImages) return ValueText(item.value("image", item), {.name = "image"}, values_);
    std::vector<std::string> parts;
    for (const auto& [name, child] : item.items()) {
      if (name != key) parts.push_back(name + ": " + ValueText(child, place.Member(name, item), values_));
    }
    return "{" + Join(parts, ", ") + "}";
  }

  static std::string Order(const json& list, const std::string& key, const Items& shared) {
    std::vector<std::string> ids;
    for (const auto& item : list) {
      if (auto id = PlainText(item[key]); shared.contains(id)) ids.push_back(std::move(id));
    }
    return Join(ids, ", ");
  }

  // A long script is cut so that its first difference shows.
  void Add(const Place& place, std::string from, std::string to) {
    const auto same = static_cast<size_t>(std::ranges::mismatch(from, to).in1 - from.begin());
    if (std::max(from.size(), to.size()) > kMaxValue && same > kContext) {
      auto cut = same - kContext;
      while (cut > 0 && (static_cast<unsigned char>(from[cut]) & 0xC0) == 0x80) --cut;  // Inside a character.
      from.replace(0, cut, "...");
      to.replace(0, cut, "...");
    }
    changes.push_back(
        {Printable(place.path, kMaxField), Printable(from, kMaxValue), Printable(to, kMaxValue)});
  }

  Values values_;
};

}  // namespace

TemplateDiff Diff(json from, json to, Values values) {
  const bool restarted = TakeNoise(from) != TakeNoise(to);
  Differ differ(values);
  differ.Compare(MemberOf(from, "spec"), MemberOf(to, "spec"), {});
  differ.Compare(MemberOf(from, "metadata"), MemberOf(to, "metadata"), {"metadata", "metadata"});
  return {std::move(differ.changes), restarted};
}

}  // namespace podstall::revisions
