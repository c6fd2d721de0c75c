#include "diagnosis/patterns.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "base/error.h"
#include "base/text.h"

namespace podstall::diagnosis {
namespace {

struct SourceRow {
  std::string_view name;
  Cause general;
};

// In the order of Source.
constexpr std::array<SourceRow, kSourceCount> kSources{{
    {"pull", Cause::kImagePullFailed},
    {"create", Cause::kContainerCreateFailed},
    {"mount", Cause::kVolumeMountFailed},
    {"sandbox", Cause::kSandboxFailed},
    {"scheduler", Cause::kUnschedulable},
    {"admission", Cause::kPodCreationRefused},
}};

// RE2 lets each expression's cache of states grow to 8 MiB unless told otherwise. When a cache is
// full RE2 empties it, or matches without one: slower, and still in linear time.
constexpr int64_t kBuiltInMemory = 128 << 10;
constexpr int64_t kUserMemory = 256 << 10;

// The longest name of an object, with room for its kind.
constexpr size_t kMaxCapture = 270;

// One compiled row.
class Pattern {
 public:
  Pattern(const PatternRow& row, const RE2::Options& options)
      : source_(row.source),
        cause_(row.cause),
        subject_prefix_(row.subject_prefix),
        expression_(std::make_unique<RE2>(std::string(row.match), options)) {
    if (!expression_->ok()) {
      throw Error(fmt::format(R"(bad regular expression "{}": {}; write it in RE2's syntax)",
                              Printable(row.match, 80), Printable(expression_->error(), 80)));
    }
  }

  [[nodiscard]] bool Matches(Source source, std::string_view text) const {
    return source == source_ && RE2::PartialMatch({text.data(), text.size()}, *expression_);
  }

  // What a text that matches says.
  [[nodiscard]] Match Read(std::string_view text) const {
    Match match{.cause = cause_, .subject = Group("subject", text), .detail = Group("detail", text)};
    if (!match.subject.empty()) match.subject.insert(0, subject_prefix_);
    return match;
  }

 private:
  [[nodiscard]] std::string Group(const std::string& name, std::string_view text) const {
    const auto& names = expression_->NamedCapturingGroups();
    const auto group = names.find(name);
    if (group == names.end()) return "";
    std::vector<re2::StringPiece> found(group->second + 1);
    expression_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, found.data(),
                       static_cast<int>(found.size()));
    return Printable({found.back().data(), found.back().size()}, kMaxCapture);
  }

  Source source_;
  Cause cause_;
  std::string_view subject_prefix_;
  std::unique_ptr<const RE2> expression_;
};

RE2::Options OptionsWith(int64_t memory) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_max_mem(memory);
  return options;
}

// Compiles a row when it is first tried, so that a healthy cluster pays for none.
const Pattern& BuiltIn(size_t index) {
  struct Slot {
    std::once_flag compiled;
    std::optional<Pattern> pattern;
  };
  static std::vector<Slot> slots(BuiltInPatterns().size());
  Slot& slot = slots[index];
  std::call_once(slot.compiled, [&] {
    RE2::Options options = OptionsWith(kBuiltInMemory);
    options.set_encoding(RE2::Options::EncodingLatin1);  // The rows are ASCII, and bytes compile smaller.
    options.set_case_sensitive(false);
    slot.pattern.emplace(BuiltInPatterns()[index], options);
  });
  return *slot.pattern;
}

// Each layer that wraps an error may quote it again. Undoes that, so that one row fits all depths.
std::string Flatten(std::string_view text) {
  constexpr std::string_view kAggregate = "(combined from similar events): ";
  if (text.starts_with(kAggregate)) text.remove_prefix(kAggregate.size());
  text = WithoutArtifactError(text);
  std::string flat;
  flat.reserve(text.size());
  for (char c : text) {
    if (c == '"') flat.erase(flat.find_last_not_of('\\') + 1);
    if (c == '\n' || c == '\r' || c == '\t') c = ' ';
    if (c != ' ' || (!flat.empty() && flat.back() != ' ')) flat += c;
  }
  if (flat.ends_with(' ')) flat.pop_back();
  return flat;
}

std::optional<size_t> FirstRow(Source source, std::string_view flat) {
  const auto rows = BuiltInPatterns();
  for (size_t index = 0; index < rows.size(); ++index) {
    if (rows[index].source == source && BuiltIn(index).Matches(source, flat)) return index;
  }
  return std::nullopt;
}

}  // namespace

std::string_view Name(Source source) { return kSources.at(static_cast<size_t>(source)).name; }

std::optional<Source> ParseSource(std::string_view name) {
  const auto* found = std::ranges::find(kSources, name, &SourceRow::name);
  if (found == kSources.end()) return std::nullopt;
  return static_cast<Source>(found - kSources.begin());
}

std::string_view WithoutArtifactError(std::string_view error) {
  const auto of_image = error.substr(0, error.find("; artifact err: "));
  return Contains(of_image, "operation on artifact") ? error : of_image;
}

std::optional<size_t> DecidingRow(Source source, std::string_view text) {
  return FirstRow(source, Flatten(text));
}

// The user's patterns. The built-in ones are shared by every Patterns.
struct Patterns::Table {
  std::vector<Pattern> extra;
};

Patterns::Patterns() = default;

Patterns::Patterns(const std::vector<UserPattern>& extra) {
  auto table = std::make_shared<Table>();
  for (const UserPattern& user : extra) {
    table->extra.emplace_back(PatternRow{user.source, user.cause, user.match}, OptionsWith(kUserMemory));
  }
  table_ = std::move(table);
}

Match Patterns::Classify(Source source, std::string_view text) const {
  if (table_) {
    for (const Pattern& pattern : table_->extra) {
      if (pattern.Matches(source, text)) return pattern.Read(text);
    }
  }
  const std::string flat = Flatten(text);
  if (const auto index = FirstRow(source, flat)) return BuiltIn(*index).Read(flat);
  return {.cause = kSources.at(static_cast<size_t>(source)).general};
}

}  // namespace podstall::diagnosis
