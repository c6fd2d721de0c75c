#pragma once

#include <nlohmann/json.hpp>

#include "inspector/explanation.h"
#include "report/startup.h"
#include "report/writer.h"
#include "sizing/survey.h"

// The one JSON form of each type, for the commands and the page alike. web/src/api.ts has their types.
// A tree holds text as it came, so it leaves only through Dump or ItemLines.
namespace podstall::report {

using inspector::Explanation;
using inspector::Item;

[[nodiscard]] Json JsonOf(MaybeTime time);  // "" for none.
[[nodiscard]] Json JsonOf(const roots::Link& link);
[[nodiscard]] Json JsonOf(const revisions::Change& change);
[[nodiscard]] Json JsonOf(const Item& item);
[[nodiscard]] Json JsonOf(const Explanation& explanation);
[[nodiscard]] Json JsonOf(const revisions::StepTime& time);
[[nodiscard]] Json JsonOf(const revisions::Profile& profile);
[[nodiscard]] Json JsonOf(const StartupItem& workload);
[[nodiscard]] Json JsonOf(const sizing::Amount& amount);
[[nodiscard]] Json JsonOf(const sizing::Recommendation& one);
[[nodiscard]] Json JsonOf(const sizing::Group& group);

// The first fields of an item's form: what a row of a table shows.
[[nodiscard]] Json SummaryJson(const Item& item);

// An object with namespace, workloadKind and workload, and then `rest`.
[[nodiscard]] Json About(std::string_view ns, const model::WorkloadName& workload, const Json& rest);

[[nodiscard]] Json ArrayOf(const auto& values, auto to_json) {
  auto array = Json::array();
  for (const auto& value : values) array.push_back(to_json(value));
  return array;
}

[[nodiscard]] Json ArrayOf(const auto& values) {
  return ArrayOf(values, [](const auto& value) { return JsonOf(value); });
}

// JSON would carry any text, but `jq -r` hands it to a terminal. So each string is made Printable.
[[nodiscard]] Json WithPrintableText(Json json);

// That as text, with a final newline. An indent of -1 gives one line.
[[nodiscard]] std::string Dump(Json json, int indent = 2);

// The output of `explain -o json` or `-o yaml`, in pieces, so that it is never whole in memory.
void Stream(const Explanation& explanation, Syntax syntax, const Output& output);

// Writes {"items": [...]} with a line for each item, so that at most one is a tree at a time.
class ItemLines {
 public:
  void Add(Json item);
  void Add(const Item& item);
  // The text so far, which Finish then leaves out.
  [[nodiscard]] std::string Take() { return std::exchange(text_, {}); }
  // The members of `rest` follow the items.
  [[nodiscard]] std::string Finish(Json rest = Json::object()) &&;

 private:
  void BeginLine();

  std::string text_ = R"({"items": [)";
  bool empty_ = true;
};

}  // namespace podstall::report
