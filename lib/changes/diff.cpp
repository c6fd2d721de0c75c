#include "changes/diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "base/mask.h"
#include "base/text.h"

namespace podstall::changes {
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
  Take(pod, {"metadata", "labels", "pod-template-hash"});
  if (MemberOf(pod, "spec").contains("serviceAccountName")) Take(pod, {"spec", "serviceAccount"});
  return Take(pod, {"metadata", "annotations", kRestartedAt});
}

// Its keys are the user's own, so that a key says whether its value is a secret.
bool IsFreeMap(std::string_view name) {
  return OneOf(name, {"annotations", "labels", "nodeSelector", "volumeAttributes", "options"});
}

// A variable or header, such as {name: DB_PASSWORD, value: ...}, whose value is not to be shown.
bool HoldsSecret(const json& item) {
  const auto& name = MemberOf(item, "name");
  return name.is_string() && LooksSecret(name.get_ref<const std::string&>());
}

// Where a value stands.
struct Place {
  std::string path;
  std::string name;  // Of the member that holds it, or its list.
  bool secret = false;

  [[nodiscard]] Place Member(const std::string& key, const json& parent) const {
    if (IsFreeMap(name)) return {fmt::format("{}[{}]", path, key), "", LooksSecret(key)};
    // env[DB_HOST] says as much as env[DB_HOST].value.
    const bool value = key == "value" && parent.contains("name");
    return {value ? path : path.empty() ? key : path + "." + key, key, value && HoldsSecret(parent)};
  }
  [[nodiscard]] Place Item(std::string_view key) const { return {fmt::format("{}[{}]", path, key), ""}; }
};

std::string PlainText(const json& value) {
  return value.is_string() ? value.get<std::string>()
                           : value.dump(-1, ' ', false, json::error_handler_t::replace);
}

// An argument is a value of its own, so all that follows a secret-looking flag is masked, spaces included.
std::string WordsText(const json& list) {
  std::vector<std::string> words;
  bool hidden = false;
  for (const auto& item : list) {
    auto word = PlainText(item);
    const auto name = word.substr(0, word.find('='));
    const bool secret = !Contains(name, " ") && LooksSecret(name);
    const bool flag = secret && word == name && word.starts_with('-');
    if (hidden && !word.starts_with("--")) {
      word = kMask;
    } else if (secret && word != name && Masked(word) != word) {
      word = name + "=" + std::string(kMask);
    }
    hidden = flag;
    words.push_back(std::move(word));
  }
  return Masked(Join(words, " "));
}

std::string ValueText(const json& value, const Place& place) {
  if (value.is_null()) return "";
  if (place.secret) return std::string(kMask);
  if (value.is_primitive()) return Masked(PlainText(value));
  if (value.is_array() && std::none_of(value.begin(), value.end(), std::mem_fn(&json::is_structured)))
    return WordsText(value);
  std::vector<std::string> parts;
  for (const auto& [key, child] : value.items()) {
    parts.push_back(value.is_array() ? ValueText(child, {})
                                     : key + ": " + ValueText(child, place.Member(key, value)));
  }
  return value.is_array() ? "[" + Join(parts, ", ") + "]" : "{" + Join(parts, ", ") + "}";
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
    Add(place, ValueText(from, place), ValueText(to, place));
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
          Add(place.Item(id), "", ItemText(*item, key));
        }
      }
      for (const auto& [id, item] : *before) {
        if (!after->contains(id)) Add(place.Item(id), ItemText(*item, key), "");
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
  static std::string ItemText(json item, const std::string& key) {
    if (item.size() == 1) return ValueText(item.front(), {});
    if (item.contains("value") && HoldsSecret(item)) item["value"] = kMask;
    item.erase(key);
    return ValueText(item.size() == 1 && item.contains("value") ? item.front() : item, {});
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
};

}  // namespace

TemplateDiff Diff(json from, json to) {
  const bool restarted = TakeNoise(from) != TakeNoise(to);
  Differ differ;
  differ.Compare(MemberOf(from, "spec"), MemberOf(to, "spec"), {});
  differ.Compare(MemberOf(from, "metadata"), MemberOf(to, "metadata"), {"metadata", "metadata"});
  return {std::move(differ.changes), restarted};
}

}  // namespace podstall::changes
