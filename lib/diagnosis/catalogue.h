#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "diagnosis/catalogue_containers.h"
#include "diagnosis/catalogue_pods.h"
#include "diagnosis/catalogue_reasons.h"
#include "diagnosis/catalogue_resources.h"
#include "diagnosis/catalogue_roots.h"
#include "diagnosis/catalogue_volumes.h"
#include "diagnosis/finding.h"

// Making a finding from rows of the catalogue, and its words from the finding.
namespace podstall::diagnosis {

inline constexpr size_t kFirstOfVolumes = std::size(rows::kOfPods) + std::size(rows::kOfContainers);
inline constexpr size_t kFirstOfResources = kFirstOfVolumes + std::size(rows::kOfVolumes);
inline constexpr size_t kFirstReason = kFirstOfResources + std::size(rows::kOfResources);
inline constexpr size_t kSubcauseRowCount = kFirstReason + std::size(rows::kOfReasons);

[[nodiscard]] constexpr const SubcauseRow& SubcauseRowAt(size_t index) {
  constexpr size_t kFirst = std::size(rows::kOfPods);
  if (index >= kFirstReason) return rows::kOfReasons[index - kFirstReason];
  if (index >= kFirstOfResources) return rows::kOfResources[index - kFirstOfResources];
  if (index >= kFirstOfVolumes) return rows::kOfVolumes[index - kFirstOfVolumes];
  return index < kFirst ? rows::kOfPods[index] : rows::kOfContainers[index - kFirst];
}

[[nodiscard]] constexpr Subcause FindSubcause(std::string_view name) {
  for (size_t i = 0; i < kSubcauseRowCount; ++i) {
    if (SubcauseRowAt(i).name == name) return static_cast<Subcause>(i + 1);
  }
  throw std::invalid_argument("no such subcause");
}

// A name that no row has fails to compile.
[[nodiscard]] consteval Subcause SubcauseNamed(std::string_view name) { return FindSubcause(name); }

// The first row of that name. `subcause` is not kNone.
[[nodiscard]] constexpr const SubcauseRow& RowOf(Subcause subcause) {
  return SubcauseRowAt(static_cast<size_t>(subcause) - 1);
}

// The row "A" for one called "A.B", which is a case of it. Any other stands for itself.
[[nodiscard]] constexpr Subcause GeneralOf(Subcause subcause) {
  const auto name = subcause == Subcause::kNone ? "" : RowOf(subcause).name;
  const auto dot = name.find('.');
  return dot == std::string_view::npos ? subcause : FindSubcause(name.substr(0, dot));
}

// It is a row of catalogue_reasons.h.
[[nodiscard]] constexpr bool IsReason(Subcause subcause) {
  return static_cast<size_t>(subcause) > kFirstReason;
}

// It has commands of its own, and outranks whatever Kubernetes' text shows.
[[nodiscard]] constexpr bool IsSpecial(Subcause subcause) {
  return subcause != Subcause::kNone && !RowOf(GeneralOf(subcause)).section.title.empty();
}

// The name of a row whose sentence takes that many values. Any other fails to compile.
template <size_t kValues>
struct PhraseName {
  // NOLINTNEXTLINE(*-explicit-*): rules write the name alone.
  consteval PhraseName(const char* name) : row(FindSubcause(name)) {
    const auto sentence = RowOf(row).sign.sentence;
    if (sentence.empty() || static_cast<size_t>(std::count(sentence.begin(), sentence.end(), '{')) != kValues)
      throw std::invalid_argument("the sentence takes other values");
  }
  Subcause row;
};

// Text from Kubernetes, as a value of a sentence. The catalogue's patterns are sought in it.
[[nodiscard]] inline Phrase::Value Quoted(std::string text) { return {std::move(text), true}; }

template <class... Values>
[[nodiscard]] Phrase PhraseOf(PhraseName<sizeof...(Values)> name, Values&&... values) {
  return {name.row, {Phrase::Value{std::forward<Values>(values)}...}};
}

// Adds a clause to the finding's sentence.
template <class... Values>
void Add(Finding& finding, PhraseName<sizeof...(Values)> clause, Values&&... values) {
  finding.phrases.push_back(PhraseOf(clause, std::forward<Values>(values)...));
  if (IsSpecial(clause.row)) finding.subcause = clause.row;
}

// Gives the finding another cause than that of its sentence's row.
[[nodiscard]] inline Finding As(Cause cause, Finding finding) {
  finding.cause = cause;
  finding.holder = HolderOf(cause);
  return finding;
}

// A finding with the row's cause and sentence. It is raw until Finish.
template <class... Values>
[[nodiscard]] Finding Found(PhraseName<sizeof...(Values)> sentence, std::string subject, Values&&... values) {
  auto finding = As(RowOf(sentence.row).cause, {.subject = std::move(subject)});
  Add(finding, sentence, std::forward<Values>(values)...);
  return finding;
}

// Whether the finding's sentence is made of this row, among others.
[[nodiscard]] bool HasPhrase(const Finding& finding, Subcause row);

[[nodiscard]] std::string TextOf(const Phrase& phrase, const Finding& finding = {});

// Gives a finding that has no subcause the first that its phrases, quotes or exit code show. `pod` may be
// null.
void Classify(Finding& finding, const model::Pod* pod = nullptr);

// Classifies the finding and makes its sentence. Masks secrets, and makes every string printable and bounded.
[[nodiscard]] Finding Finish(Finding finding, const model::Pod* pod = nullptr);

struct Filled {
  std::string text;
  bool complete = true;  // Each placeholder outside a part had a value.
};

// `value_of` gets each placeholder with its opening bracket. `marks` are the brackets that count.
[[nodiscard]] Filled Fill(std::string_view text,
                          absl::FunctionRef<std::string_view(std::string_view)> value_of,
                          std::string_view marks = "{<[]");

// What each placeholder stands for. An empty value is a missing one.
class Placeholders {
 public:
  using Entry = std::pair<std::string_view, std::string>;

  Placeholders() = default;
  Placeholders(std::initializer_list<Entry> entries) { Add(entries); }

  // A name that it has keeps its value.
  void Add(std::initializer_list<Entry> more) { entries_.insert(entries_.end(), more); }
  std::string& operator[](std::string_view name) {
    const auto found = std::ranges::find(entries_, name, &Entry::first);
    return found != entries_.end() ? found->second : entries_.emplace_back(name, "").second;
  }
  [[nodiscard]] std::string_view Get(std::string_view name) const {
    const auto found = std::ranges::find(entries_, name, &Entry::first);
    return found != entries_.end() ? found->second : std::string_view();
  }
  [[nodiscard]] std::span<Entry> entries() { return entries_; }

 private:
  absl::InlinedVector<Entry, 24> entries_;
};

// The name of a row of kOfRoots. Any other fails to compile.
struct RootName {
  // NOLINTNEXTLINE(*-explicit-*): rules write the name alone.
  consteval RootName(const char* name) {
    while (rows::kOfRoots[index].name != name) ++index;
  }
  size_t index = 0;
};

struct RootText {
  std::string cause, sentence;
  Advice advice;
  std::string subcause;
};

[[nodiscard]] RootText DescribeRoot(RootName name, const Target& root, Placeholders values);

// Empty for the cause of a stalled workload.
[[nodiscard]] std::optional<RootCause::Nature> NatureOfRoot(std::string_view cause);

}  // namespace podstall::diagnosis
