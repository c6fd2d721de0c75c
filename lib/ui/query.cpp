#include "ui/query.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "ui/source.h"

namespace podstall::ui {
namespace {

constexpr size_t kLongestParameter = 512;

// "Deployment" for "deploy" or "deployments". Only the cluster knows the names of a custom kind.
std::string KindNamed(const std::string& typed) {
  const inspector::KindWord word(typed);
  for (const auto& info : model::kKinds) {
    if (word.Names(info)) return std::string(info.name);
  }
  return typed;
}

}  // namespace

std::string Spellings(std::string_view ns, std::string_view kind, std::string_view name) {
  auto text = fmt::format("{0}/{1}/{2} {0}/{2} ", ns, kind, name);
  if (const auto known = model::ParseKind(kind)) {
    const auto& info = Info(*known);
    text += fmt::format("{0}/{1}/{3} {0}/{2}/{3} ", ns, info.plural, info.short_name, name);
  }
  absl::AsciiStrToLower(&text);
  return text;
}

Query Query::Of(const serve::IncomingRequest& request) {
  const auto text = [&](const char* name) {
    const auto value = request.parameter(name);
    if (value.size() > kLongestParameter)
      throw Refusal(400, fmt::format("{} is longer than {} bytes", name, kLongestParameter));
    return std::string(value);
  };
  Query query{.id = {text("namespace"), KindNamed(text("kind")), text("name")},
              .pod = text("pod"),
              .cause = text("cause"),
              .owner = text("owner"),
              .words = absl::StrSplit(absl::AsciiStrToLower(text("q")), ' ', absl::SkipEmpty()),
              .sort = text("sort")};
  if (model::IsNoNamespace(query.id.ns))
    throw Refusal(400, fmt::format("namespace: \"{}\" cannot be the name of one", query.id.ns));
  for (const auto& [name, number] : {std::pair("limit", &query.limit), std::pair("tail", &query.tail)}) {
    const auto given = text(name);
    if (given.empty()) continue;
    *number = ParseNumber<size_t>(given);
    if (!*number || **number > kLargestLimit)
      throw Refusal(400, fmt::format("{}: \"{}\" is not a number from 0 to {}", name, given, kLargestLimit));
  }
  if (query.tail == size_t{0}) query.tail.reset();
  if (const auto since = text("since"); !since.empty()) {
    query.since = ParseDuration(since);
    if (!query.since)
      throw Refusal(400, fmt::format("since: \"{}\" is not a duration; write one such as 12h or 7d", since));
  }
  return query;
}

bool Query::Finds(std::string text) const {
  absl::AsciiStrToLower(&text);
  return std::ranges::all_of(words, [&](const std::string& word) { return Contains(text, word); });
}

bool Query::Takes(const WorkloadId& workload) const {
  const auto fits = [](const std::string& wanted, const std::string& value) {
    return wanted.empty() || wanted == value;
  };
  return fits(id.ns, workload.ns) && fits(id.kind, workload.kind) && fits(id.name, workload.name) &&
         (words.empty() || Finds(Spellings(workload.ns, workload.kind, workload.name)));
}

Query::Order Query::OrderAmong(const std::vector<std::string_view>& columns) const {
  const bool descending = sort.starts_with('-');
  Order order{sort.substr(descending ? 1 : 0), descending};
  if (!sort.empty() && std::ranges::find(columns, order.column) == columns.end()) {
    throw Refusal(400, fmt::format("sort: \"{}\" is not one of {}; put - before one to descend", sort,
                                   fmt::join(columns, ", ")));
  }
  return order;
}

const WorkloadId& Query::Named() const {
  const auto kind = model::ParseKind(id.kind);
  if ((id.ns.empty() && kind && Info(*kind).namespaced) || id.kind.empty() || id.name.empty())
    throw Refusal(400, "give namespace, kind and name, as in ?namespace=shop&kind=Deployment&name=web");
  return id;
}

}  // namespace podstall::ui
