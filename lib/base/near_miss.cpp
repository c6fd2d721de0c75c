#include "base/near_miss.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace podstall {
namespace {

constexpr size_t kMaxCompared = 128;

std::string Folded(std::string_view word) {
  std::string folded;
  for (const unsigned char c : word.substr(0, kMaxCompared)) {
    if (c != '_' && c != '-') folded += static_cast<char>(std::tolower(c));
  }
  return folded;
}

std::string WithoutDigits(std::string_view word) {
  std::string rest(word);
  std::erase_if(rest, [](unsigned char c) { return std::isdigit(c) != 0; });
  return rest;
}

// Helm puts the release's name before a name, and charts put a role after it.
bool IsPartOf(std::string_view part, std::string_view whole) {
  return whole.ends_with("-" + std::string(part)) || whole.starts_with(std::string(part) + "-");
}

}  // namespace

size_t EditDistance(std::string_view a, std::string_view b) {
  const std::string from = Folded(a);
  const std::string to = Folded(b);
  std::vector<size_t> older(to.size() + 1), old(older.size()), row(older.size());
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= from.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({old[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1), old[j] + 1, row[j - 1] + 1});
      const bool swapped = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
      if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

std::optional<std::string> NearMiss(std::string_view absent, std::span<const std::string> names) {
  // One slip turns a short name into another word, as db into mq.
  const size_t most = absent.size() < 4 ? 0 : absent.size() < 8 ? 1 : 2;
  const size_t of_part = most + 1;
  const auto stem = WithoutDigits(absent);
  const std::string* nearest = nullptr;
  size_t least = of_part;
  bool tie = false;
  for (const auto& name : names) {
    if (name == absent || (nearest != nullptr && name == *nearest)) continue;
    if (stem != absent && stem != name && stem == WithoutDigits(name)) continue;
    size_t distance = EditDistance(absent, name);
    if (distance > most) distance = IsPartOf(absent, name) || IsPartOf(name, absent) ? of_part : SIZE_MAX;
    if (distance > least) continue;
    tie = nearest != nullptr && distance == least;
    nearest = &name;
    least = distance;
  }
  return nearest == nullptr || tie ? std::nullopt : std::optional(*nearest);
}

}  // namespace podstall
