#include "base/near_miss.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace podstall {
namespace {

constexpr size_t kMaxCompared = 128;
constexpr size_t kGramSize = 3;
// A swap spoils the grams that have either of its two characters, and no other slip spoils more.
constexpr size_t kGramsPerSlip = kGramSize + 1;

std::string Folded(std::string_view word) {
  std::string folded;
  for (const char c : word.substr(0, kMaxCompared)) {
    if (c != '_' && c != '-') folded += absl::ascii_tolower(static_cast<unsigned char>(c));
  }
  return folded;
}

// One slip turns a short name into another word, as db into mq.
size_t MostSlips(std::string_view name) { return name.size() < 4 ? 0 : name.size() < 8 ? 1 : 2; }

// Whether both have digits, and are the same without them.
bool DifferInDigits(std::string_view a, std::string_view b) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  for (auto i = a.begin(), j = b.begin();; ++i, ++j) {
    i = std::find_if_not(i, a.end(), is_digit);
    j = std::find_if_not(j, b.end(), is_digit);
    if (i == a.end() && j == b.end()) break;
    if (i == a.end() || j == b.end() || *i != *j) return false;
  }
  return std::ranges::any_of(a, is_digit) && std::ranges::any_of(b, is_digit);
}

// Helm puts the release's name before a name, and charts put a role after it.
bool IsPartOf(std::string_view part, std::string_view whole) {
  return whole.size() > part.size() &&
         ((whole.ends_with(part) && whole[whole.size() - part.size() - 1] == '-') ||
          (whole.starts_with(part) && whole[part.size()] == '-'));
}

// Calls visit(part) for all that IsPartOf `whole`.
void ForEachPart(std::string_view whole, auto visit) {
  for (size_t dash = whole.find('-'); dash != std::string_view::npos; dash = whole.find('-', dash + 1)) {
    visit(whole.substr(0, dash));
    visit(whole.substr(dash + 1));
  }
}

// Of folded words. Once it is sure to be above `most`, the result is any number that is.
size_t Distance(std::string_view from, std::string_view to, size_t most) {
  const auto shared = static_cast<size_t>(std::ranges::mismatch(from, to).in1 - from.begin());
  from.remove_prefix(shared);
  to.remove_prefix(shared);
  std::array<std::array<int, kMaxCompared + 1>, 3> rows;
  int *older = rows[0].data(), *old = rows[1].data(), *row = rows[2].data();
  std::iota(row, row + to.size() + 1, 0);
  for (size_t i = 1; i <= from.size(); ++i) {
    std::swap(older, old);
    std::swap(old, row);
    int least = row[0] = static_cast<int>(i);
    for (size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({old[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1), old[j] + 1, row[j - 1] + 1});
      const bool swapped = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
      if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
      least = std::min(least, row[j]);
    }
    if (static_cast<size_t>(least) > most) return most + 1;
  }
  return static_cast<size_t>(row[to.size()]);
}

uint64_t CharactersOf(std::string_view folded) {
  constexpr int kBits = 64;
  uint64_t bits = 0;
  for (const unsigned char c : folded)
    bits |= uint64_t{1} << ((absl::ascii_isdigit(c) ? c - '0' : c) % kBits);
  return bits;
}

// Two texts may share a key, which only makes for another candidate.
enum class Role : uint8_t { kGram, kPart, kWhole };
uint32_t KeyIn(Role role, std::string_view text) {
  return static_cast<uint32_t>(std::hash<std::string_view>{}(text)) + static_cast<uint32_t>(role);
}

// Calls visit(key) for each run of kGramSize characters, with those that reach over either end.
void ForEachGram(const std::string& folded, auto visit) {
  const std::string margin(kGramSize - 1, '-');
  const std::string padded = margin + folded + margin;
  for (size_t i = 0; i + kGramSize <= padded.size(); ++i)
    visit(KeyIn(Role::kGram, std::string_view(padded).substr(i, kGramSize)));
}

}  // namespace

size_t EditDistance(std::string_view a, std::string_view b) {
  return Distance(Folded(a), Folded(b), kMaxCompared);
}

std::optional<std::string> NearMiss(std::string_view absent, std::span<const std::string_view> names) {
  const size_t most = MostSlips(absent);
  const size_t of_part = most + 1;
  const auto folded = Folded(absent);
  const std::string_view* nearest = nullptr;
  size_t least = of_part;
  bool tie = false;
  for (const auto& name : names) {
    if (name == absent || (nearest != nullptr && name == *nearest) || DifferInDigits(absent, name)) continue;
    size_t distance = Distance(folded, Folded(name), most);
    if (distance > most) distance = IsPartOf(absent, name) || IsPartOf(name, absent) ? of_part : SIZE_MAX;
    if (distance > least) continue;
    tie = nearest != nullptr && distance == least;
    nearest = &name;
    least = distance;
  }
  return nearest == nullptr || tie ? std::nullopt : std::optional<std::string>(*nearest);
}

std::optional<std::string> NearMiss(std::string_view absent, std::span<const std::string> names) {
  return NearMiss(absent, std::vector<std::string_view>(names.begin(), names.end()));
}

NameIndex::NameIndex(std::span<const std::string_view> names) {
  entries_.reserve(names.size());
  for (const auto name : names) {
    const auto entry = static_cast<uint32_t>(entries_.size());
    const auto post = [&](uint32_t key) { postings_.push_back({key, entry}); };
    const auto folded = Folded(name);
    entries_.push_back({name, CharactersOf(folded), folded.size()});
    ForEachGram(folded, post);
    ForEachPart(name, [&](std::string_view part) { post(KeyIn(Role::kPart, part)); });
    post(KeyIn(Role::kWhole, name));
  }
  std::ranges::sort(postings_, {}, &Posting::key);
  postings_.shrink_to_fit();
}

std::span<const NameIndex::Posting> NameIndex::Under(uint32_t key) const {
  return {std::ranges::lower_bound(postings_, key, {}, &Posting::key),
          std::ranges::upper_bound(postings_, key, {}, &Posting::key)};
}

void NameIndex::AddSlips(std::string_view absent, std::vector<uint32_t>& found) const {
  const size_t most = MostSlips(absent);
  const auto folded = Folded(absent);
  const uint64_t characters = CharactersOf(folded);
  const auto consider = [&](uint32_t entry) {
    const Entry& it = entries_[entry];
    if (it.size <= folded.size() + most && folded.size() <= it.size + most &&
        std::popcount(it.characters & ~characters) <= static_cast<int>(most) &&
        std::popcount(characters & ~it.characters) <= static_cast<int>(most))
      found.push_back(entry);
  };
  std::vector<std::span<const Posting>> grams;
  ForEachGram(folded, [&](uint32_t key) { grams.push_back(Under(key)); });
  // A close name has one of any so many grams, so the rarest will do.
  const size_t needed = most * kGramsPerSlip + 1;
  if (grams.size() < needed) {
    for (uint32_t entry = 0; entry < entries_.size(); ++entry) consider(entry);
    return;
  }
  std::ranges::sort(grams, {}, [](const auto& gram) { return gram.size(); });
  for (const auto gram : std::span(grams).first(needed)) {
    for (const auto& posting : gram) consider(posting.entry);
  }
}

std::vector<std::string_view> NameIndex::Candidates(std::string_view absent) const {
  std::vector<uint32_t> found;
  AddSlips(absent, found);
  const auto add = [&](uint32_t key) {
    for (const auto& posting : Under(key)) found.push_back(posting.entry);
  };
  add(KeyIn(Role::kPart, absent));
  ForEachPart(absent, [&](std::string_view part) { add(KeyIn(Role::kWhole, part)); });
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  std::vector<std::string_view> names;
  names.reserve(found.size());
  for (const uint32_t entry : found) names.push_back(entries_[entry].name);
  return names;
}

}  // namespace podstall
