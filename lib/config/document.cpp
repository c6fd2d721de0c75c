#include "config/document.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace podstall::config {
namespace {

using yaml::Fault;

// Far above any real configuration. Aliases let a small file stand for a vast or deep tree.
constexpr size_t kMaxValues = 200'000;
constexpr size_t kMaxDepth = 32;
constexpr size_t kMaxQuoted = 60;

// Refuses what yaml-cpp would misread without an error. It takes some control characters for the end
// of the file, and a key after a tab for one that is not indented.
void CheckCharacters(std::string_view text, const std::string& file_name) {
  Place place;
  bool in_comment = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t') {
      FailAt(file_name, place, "a control character; save the file as plain text");
    }
    if (c == '\t' && place.column == 1 && !text.starts_with('{')) {
      const size_t next = text.find_first_not_of(" \t", at);
      if (next != std::string_view::npos && text[next] != '#' && text[next] != '\n') {
        FailAt(file_name, place, "a tab indents this line; YAML takes only spaces");
      }
    }
    in_comment = c == '#' || (in_comment && c != '\n');
    if (!in_comment && text.substr(at).starts_with("\xC2\xA0")) {
      FailAt(file_name, place, "a no-break space, as web pages leave when copied; type an ordinary space");
    }
    place = c == '\n' ? Place{place.line + 1, 1} : Place{place.line, place.column + 1};
  }
}

std::string_view FixFor(std::string_view problem, std::string_view text) {
  if (Contains(text, "```")) return "remove the lines of ``` around it";
  if (Contains(problem, "anchor") || Contains(problem, "alias"))
    return "quote a value that begins with * or &";
  if (Contains(problem, "escape")) return "put a value with backslashes in single quotes";
  if (Contains(problem, "flow")) return "close the bracket, and quote values that hold , [ ] { or }";
  if (Contains(problem, "tab")) return "indent with spaces";
  if (Contains(text, " // ") || Contains(text, "\n//"))
    return "begin comments with #, and check the indentation";
  return "check the indentation, and quote values that hold a colon";
}

// A configuration tolerates no fault.
std::string Explain(const yaml::Problem& problem, std::string_view text) {
  switch (problem.fault) {
    case Fault::kStrayCharacter:
      return "not valid YAML: a stray character; remove it, or put the value in quotes";
    case Fault::kTooDeep:
      return fmt::format("nested more than {} levels deep; check the brackets", kMaxDepth);
    case Fault::kTooManyValues:
      return fmt::format("more than {} values, counting aliases; use fewer", kMaxValues);
    case Fault::kUnknownTag:  // The selector !canary is a tag on an empty value, which would select
                              // everything.
      return fmt::format("{} reads as a YAML tag; put the value in quotes", Quoted(problem.detail));
    case Fault::kRepeatedKey:
      return fmt::format("the key {} is also on line {}; keep one", Quoted(problem.detail),
                         problem.earlier.line);
    case Fault::kKeyIsNotText:
    case Fault::kKeyIsCollection:
      return "a key must be a plain word; look for a stray colon or an unfilled {{ template }}";
    case Fault::kAliasInsideAnchor:
      return "an alias inside its own anchor; write the value out";
    case Fault::kMergeOfNonMap:
      return "only a map can be merged; give << the alias of a map";
    default:
      return Contains(problem.detail, "EOF in scalar")
                 ? "not valid YAML: a quote after this place is never closed; close it"
                 : fmt::format("not valid YAML: {}; {}", problem.detail, FixFor(problem.detail, text));
  }
}

}  // namespace

Value::Pointer ReadDocument(std::string_view text, const std::string& file_name) {
  const std::string lines = yaml::WithUnixLineEnds(text);
  CheckCharacters(lines, file_name);
  auto root = std::make_shared<const Value>();
  const auto keep = [&](const Value::Pointer& document) {
    if (document->kind == Value::Kind::kNull) return;
    if (root->kind != Value::Kind::kNull) {
      FailAt(file_name, document->place, "a second YAML document; merge the two into one");
    }
    root = document;
  };
  const auto refuse = [&](const yaml::Problem& problem) {
    FailAt(file_name, problem.at_end ? problem.earlier : problem.place, Explain(problem, text));
  };
  // yaml-cpp overlooks an unclosed quote if the text ends in a line break, so end it with a comment.
  yaml::Read(lines + "\n#", {.max_depth = kMaxDepth,
                             .max_values = kMaxValues,
                             .count_keys = true,
                             .on_problem = refuse,
                             .on_document = keep});
  return root;
}

void FailAt(const std::string& file_name, Place place, std::string_view problem) {
  throw Error(Printable(fmt::format("{}:{}:{}: {}", file_name, place.line, place.column, problem)));
}

std::string Quoted(std::string_view text) { return '"' + Printable(text, kMaxQuoted) + '"'; }

}  // namespace podstall::config
