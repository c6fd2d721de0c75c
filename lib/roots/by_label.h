#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "base/near_miss.h"
#include "model/selector.h"
#include "state/key.h"

// Indexes that spare each stall a search of its namespace. What is added must outlive them. Items come back
// in the order in which they were added.
namespace podstall::roots {

[[nodiscard]] bool HasAll(const model::StringMap& labels, const model::StringMap& wanted);

// From a key, such as a node or a claim, to the items that are filed under it.
template <class Item>
class ByKey {
 public:
  void Add(state::Key key, const Item& item) {
    if (auto& items = items_[key]; items.empty() || items.back() != &item) items.push_back(&item);
  }
  [[nodiscard]] std::span<const Item* const> Under(state::Key key) const {
    const auto found = items_.find(key);
    return found == items_.end() ? std::span<const Item* const>() : found->second;
  }

 private:
  absl::flat_hash_map<state::Key, std::vector<const Item*>> items_;
};

// From a selector to the items that have its labels. `work` grows by the number of items that are looked at.
template <class Item>
class ByLabel {
 public:
  void Add(const Item& item, const model::StringMap& labels) {
    for (const auto& [key, value] : labels) {
      auto& places = places_[{value, key}];
      if (places.empty()) keys_[key].values.push_back(value);
      places.push_back(entries_.size());
    }
    entries_.push_back({&item, &labels});
  }

  // None if `selector` is empty.
  [[nodiscard]] std::vector<const Item*> With(const model::StringMap& selector, size_t& work) const {
    std::vector<const Item*> items;
    for (const size_t place : PlacesWith(selector, work)) items.push_back(entries_[place].item);
    return items;
  }

  // The first `most` that it matches.
  [[nodiscard]] std::vector<const Item*> Matching(const model::Selector& selector, size_t& work,
                                                  size_t most = SIZE_MAX) const {
    std::vector<const Item*> items;
    const auto offer = [&](size_t place) {
      ++work;
      if (selector.Matches(*entries_[place].labels)) items.push_back(entries_[place].item);
      return items.size() == most;
    };
    const auto lists = FewestFor(selector);
    if (!lists) {
      for (size_t place = 0; place < entries_.size() && !offer(place);) ++place;
    } else if (lists->size() == 1) {
      std::ignore = std::ranges::any_of(*lists->front(), offer);
    } else {
      std::set<size_t> places;
      for (const auto* list : *lists) places.insert(list->begin(), list->end());
      std::ignore = std::ranges::any_of(places, offer);
    }
    return items;
  }

  // At least those that fit once one of the selector's labels has a close value, or another key.
  [[nodiscard]] std::vector<const Item*> Near(const model::StringMap& selector, size_t& work) {
    std::map<size_t, const Item*> found;
    auto changed = selector;
    for (size_t i = 0; i < selector.size(); ++i) {
      for (const auto& [value, key] : LabelsNear(selector[i].first, selector[i].second)) {
        changed[i] = {std::string(key), std::string(value)};
        ++work;
        for (const size_t place : PlacesWith(changed, work)) found[place] = entries_[place].item;
      }
      changed[i] = selector[i];
    }
    std::vector<const Item*> items;
    items.reserve(found.size());
    for (const auto& entry : found) items.push_back(entry.second);
    return items;
  }

 private:
  using Label = std::pair<std::string_view, std::string_view>;  // The value, and then the key.
  struct Entry {
    const Item* item;
    const model::StringMap* labels;
  };
  struct OfKey {
    std::vector<std::string_view> values;
    std::optional<NameIndex> index;
  };

  [[nodiscard]] std::vector<size_t> PlacesWith(const model::StringMap& selector, size_t& work) const {
    const std::vector<size_t>* fewest = nullptr;
    for (const auto& [key, value] : selector) {
      const auto with_label = places_.find({value, key});
      if (with_label == places_.end()) return {};
      if (fewest == nullptr || with_label->second.size() < fewest->size()) fewest = &with_label->second;
    }
    if (fewest == nullptr) return {};
    work += fewest->size();
    auto places = *fewest;
    std::erase_if(places, [&](size_t place) { return !HasAll(*entries_[place].labels, selector); });
    return places;
  }

  // The places of each value of the term that lets in the fewest. Empty if no term lists values.
  using Lists = std::vector<const std::vector<size_t>*>;
  [[nodiscard]] std::optional<Lists> FewestFor(const model::Selector& selector) const {
    std::optional<Lists> fewest;
    size_t least = SIZE_MAX;
    for (const auto& [key, op, values] : selector.expressions()) {
      if (op != "In") continue;
      Lists lists;
      size_t count = 0;
      for (const auto& value : values) {
        if (const auto found = places_.find({value, key}); found != places_.end())
          count += lists.emplace_back(&found->second)->size();
      }
      if (count < least) std::tie(fewest, least) = std::pair(std::move(lists), count);
    }
    return fewest;
  }

  [[nodiscard]] std::vector<Label> LabelsNear(std::string_view key, std::string_view value) {
    std::vector<Label> labels;
    for (auto it = places_.lower_bound({value, ""}); it != places_.end() && it->first.first == value; ++it)
      labels.push_back(it->first);
    if (const auto known = keys_.find(key); known != keys_.end()) {
      auto& [values, index] = known->second;
      if (!index) index.emplace(values);
      for (const auto close : index->Candidates(value)) {
        if (NearMiss(value, std::span(&close, 1))) labels.emplace_back(close, key);
      }
    }
    std::erase(labels, Label{value, key});
    return labels;
  }

  std::vector<Entry> entries_;
  std::map<Label, std::vector<size_t>> places_;
  std::map<std::string_view, OfKey> keys_;
};

// From a Pod's labels to the items whose selectors may select it.
template <class Item>
class BySelector {
 public:
  // It is filed under one label that it requires, the one with the fewest so far. Only a key that `is_known`
  // will do. A null `selector` selects all.
  void Add(const Item& item, const model::LabelSelector* selector, auto is_known) {
    std::vector<size_t>* fewest = &unfiled_;
    if (selector != nullptr) {
      for (const auto& [key, value] : selector->labels) {
        if (!is_known(key)) continue;
        auto& places = places_[{key, value}];
        if (fewest == &unfiled_ || places.size() < fewest->size()) fewest = &places;
      }
    }
    fewest->push_back(items_.size());
    items_.push_back(&item);
  }

  [[nodiscard]] const std::vector<const Item*>& all() const { return items_; }

  [[nodiscard]] std::vector<const Item*> For(const model::StringMap& labels) const {
    auto places = unfiled_;
    for (const auto& [key, value] : labels) {
      if (const auto filed = places_.find({key, value}); filed != places_.end())
        places.insert(places.end(), filed->second.begin(), filed->second.end());
    }
    std::ranges::sort(places);
    std::vector<const Item*> items;
    items.reserve(places.size());
    for (const size_t place : places) items.push_back(items_[place]);
    return items;
  }

 private:
  std::vector<const Item*> items_;
  std::vector<size_t> unfiled_;
  std::map<std::pair<std::string_view, std::string_view>, std::vector<size_t>> places_;
};

}  // namespace podstall::roots
