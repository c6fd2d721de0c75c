#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "files/failures.h"
#include "files/readers.h"
#include "yaml/reader.h"

namespace podstall::files {
namespace {

// What anchors and aliases may copy, in bytes of memory, beyond the size of the text itself. Real
// manifests repeat a few blocks; a file built to exhaust memory nests aliases in aliases.
constexpr size_t kCopyAllowance = size_t{64} << 20;

}  // namespace

void ReadYaml(std::string_view text, size_t first_line, Collector& collector) {
  if (text.size() > kMaxHeldBytes) throw Error(WithSaveCommand("larger than the limit of 2 GiB for YAML"));
  const auto line = [&](const auto& thing) { return first_line + static_cast<size_t>(thing.place.line - 1); };
  model::JsonParser parser;
  const auto as_json = [&](const yaml::Value& value) { return parser.Convert(ToJson(value)); };
  try {
    yaml::Read(text,
               {.max_depth = kMaxDepth,
                .max_values = kMaxValues,
                .max_alias_bytes = text.size() + kCopyAllowance,
                .on_document = [&](const auto& root) { collector.Document(as_json(*root), line(*root)); },
                .on_item = [&](const auto& item) { collector.Item(as_json(item), line(item)); }});
  } catch (const yaml::Fault& fault) {
    if (fault.kind == yaml::Fault::Kind::kLimit) throw;
    const size_t at = line(fault), last_line = first_line + CountLines(text);
    if (fault.kind == yaml::Fault::Kind::kSyntax && at >= last_line && last_line > first_line)
      throw SyntaxError(CutOff(fmt::format("the YAML ends unfinished at line {}", at)), at);
    throw SyntaxError(Error(fmt::format("line {}: {}", at, fault.what())), at);
  }
}

}  // namespace podstall::files
