#include "custom/row.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <list>
#include <map>
#include <mutex>

#include "base/text.h"
#include "yaml/node.h"

namespace podstall::custom {
namespace {

using yaml::Node;
using Texts = std::vector<std::string>;

constexpr std::string_view kShippedRows =
#include "rows.inc"
    ;

struct Shape {
  LazyRE2 pattern;
  const char* advice;
};
const Shape kAnyText{{".+"}, "a text on one line"};
const Shape kGroup{{R"([a-z0-9-]+(\.[a-z0-9-]+)+)"}, "an API group without its version, such as example.com"};
const Shape kKindName{{"[A-Za-z][A-Za-z0-9]{0,62}"}, "a kind, such as Database"};
const Shape kLowerName{{"[a-z][a-z0-9-]{0,62}"}, "a name in lower case"};
const Shape kPath{{R"((metadata|spec|status)(\.[\w/-]+|\.\*)+)"},
                  "a path such as status.phase, with no [] for a list"};
const Shape kTemplate{{R"(([\w.-]|\{(metadata|spec|status)(\.[\w/-]+)+\})+)"},
                      R"(a name with any paths in braces, such as "{metadata.name}-app")"};

std::string Shaped(const Node& node, const Shape& shape) {
  if (!RE2::FullMatch(node.Text(), *shape.pattern))
    node.Fail(fmt::format("{} does not fit here; write {}", yaml::Quoted(node.Text()), shape.advice));
  return node.Text();
}

Node::Reader Into(std::string& text, const Shape& shape) {
  return [&](const Node& node) { text = Shaped(node, shape); };
}

// One text, or a list of them.
Node::Reader Into(Texts& texts, const Shape& shape) {
  return [&](const Node& node) {
    for (const Node& item : node.value().kind == yaml::Value::Kind::kList ? node.Items() : std::vector{node})
      texts.push_back(Shaped(item, shape));
  };
}

Node::Reader Into(bool& flag) {
  return [&](const Node& node) { flag = node.Bool(); };
}

template <class Item>
Node::Reader Into(std::vector<Item>& items, Item (*read)(const Node&)) {
  return [&items, read](const Node& list) {
    std::ranges::transform(list.Items(), std::back_inserter(items), read);
  };
}

State ReadState(const Node& node) {
  // In the order of State, after its first.
  const std::vector<std::string_view> names{"healthy", "done",       "paused",        "progressing",
                                            "queued",  "unanswered", "neverAdmitted", "failing"};
  return static_cast<State>(1 + (std::ranges::find(names, node.Choice("state", names)) - names.begin()));
}

Sign ReadSign(const Node& node) {
  Sign sign;
  node.Fields({
      {"state", [&](const Node& state) { sign.state = ReadState(state); }, true},
      {"condition", Into(sign.condition, kAnyText)},
      {"field", Into(sign.field, kPath)},
      {"is", Into(sign.values, kAnyText)},
      {"reason", Into(sign.reasons, kAnyText)},
      {"message", Into(sign.messages, kAnyText)},
      {"inherited", Into(sign.inherited)},
      {"messageField", Into(sign.message_field, kPath)},
  });
  if (sign.condition.empty() == sign.field.empty())
    node.Fail("a sign looks at one thing; give condition or field");
  if (!sign.field.empty() && !sign.reasons.empty()) node.Fail("only a condition has a reason; remove it");
  return sign;
}

Pointer ReadPointer(const Node& node) {
  Pointer pointer;
  node.Fields({
      {"group", Into(pointer.group, kTemplate)},
      {"kind", Into(pointer.kind, kTemplate), true},
      {"namespace", Into(pointer.ns, kTemplate)},
      {"name", Into(pointer.name, kTemplate), true},
  });
  return pointer;
}

Pointer ReadMade(const Node& node) {
  auto pointer = ReadPointer(node);
  (void)node["kind"].Choice("kind", {"Secret", "ConfigMap"});
  return pointer;
}

Texts PathsOf(const Row& row) {
  static const LazyRE2 kInBraces{R"(\{(.*?)\})"};
  Texts paths;
  for (const auto& sign : row.signs) paths.insert(paths.end(), {sign.field, sign.message_field});
  const auto add = [&](const Pointer& pointer) {
    for (const auto* choices : {&pointer.group, &pointer.kind, &pointer.ns, &pointer.name}) {
      for (re2::StringPiece text : *choices) {
        for (std::string path; RE2::FindAndConsume(&text, *kInBraces, &path);) paths.push_back(path);
      }
    }
  };
  std::ranges::for_each(row.makes, add);
  std::ranges::for_each(row.needs, add);
  add({.name = row.resumes_after});
  std::erase(paths, "");
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  return paths;
}

Row ReadRow(const Node& node) {
  Row row;
  std::string group;
  std::string kind;
  std::string plural;
  std::string scope;
  node.Fields({
      {"group", Into(group, kGroup), true},
      {"kind", Into(kind, kKindName), true},
      {"plural", Into(plural, kLowerName), true},
      {"shortNames", Into(row.short_names, kLowerName)},
      {"scope",
       [&](const Node& n) {
         scope = n.Choice("scope", {"Namespaced", "Cluster"});
       }},
      {"operator", Into(row.operator_name, kLowerName)},
      {"deployments", Into(row.deployments, kAnyText)},
      {"finalizers", Into(row.finalizers, kAnyText)},
      {"answers", Into(row.answers)},
      {"runsOnce", Into(row.runs_once)},
      {"signs", Into(row.signs, ReadSign)},
      {"makes", Into(row.makes, ReadMade)},
      {"makesWhileMounted", Into(row.makes_while_mounted)},
      {"needs", Into(row.needs, ReadPointer)},
      {"csiDriver", Into(row.csi_driver, kAnyText)},
      {"ticket", Into(row.is_ticket)},
      {"workload", Into(row.is_workload)},
      {"resumesAfter", Into(row.resumes_after, kTemplate)},
      {"podLabel", Into(row.pod_label, kAnyText)},
  });
  if (const auto known = model::ParseKind(kind); known && Info(*known).group == group)
    node.Fail("podstall reads this kind without a row; remove it");
  if (row.operator_name.empty()) row.operator_name = group;
  row.kind = model::CustomKind(group, kind, plural, scope != "Cluster");
  row.paths = PathsOf(row);
  return row;
}

struct ShippedRows {
  std::vector<Row> rows;
  Texts silent;
};

const ShippedRows& TheShippedRows() {
  static const auto* const shipped = [] {
    auto* read = new ShippedRows;  // Threads may outlive static objects.
    const auto documents = Node::Documents(std::string(kShippedRows), {"rows.yaml"}, {.max_depth = 16});
    Into(read->rows, ReadRow)(documents[0]["rows"]);
    Into(read->silent, kAnyText)(documents[0]["silent"]);
    return read;
  }();
  return *shipped;
}

const std::vector<Row>& Shipped() { return TheShippedRows().rows; }

struct UserRows {
  std::mutex mutex;
  std::list<Row> rows;  // The newest first. One that is replaced stays, since pointers to it do.
};

UserRows& TheUserRows() {
  static auto* const rows = new UserRows;
  return *rows;
}

const Row* FindRow(auto matches) {
  const auto& shipped = Shipped();
  auto& user = TheUserRows();
  const std::scoped_lock lock(user.mutex);
  if (const auto row = std::ranges::find_if(user.rows, matches); row != user.rows.end()) return &*row;
  const auto row = std::ranges::find_if(shipped, matches);
  return row == shipped.end() ? nullptr : &*row;
}

std::string FullName(const Row& row) {
  return fmt::format("{}.{}", Info(row.kind).plural, Info(row.kind).group);
}

}  // namespace

bool MatchesAny(const std::vector<std::string>& globs, const std::string& text) {
  return globs.empty() || std::ranges::any_of(globs, [&](const std::string& glob) {
           return GlobMatch(absl::AsciiStrToLower(glob), absl::AsciiStrToLower(text));
         });
}

bool Row::IsOperator(std::string_view ns, std::string_view deployment) const {
  return std::ranges::any_of(deployments, [&](const std::string& glob) {
    return Contains(glob, "/") ? GlobMatch(glob, fmt::format("{}/{}", ns, deployment))
                               : GlobMatch(glob, deployment);
  });
}

std::vector<Row> ReadRows(const Node& list) {
  std::map<model::Kind, Row> rows;
  std::vector<Node> names;
  for (const Node& item : list.Items()) {
    if (item.value().kind == yaml::Value::Kind::kScalar) {
      names.push_back(item);
    } else if (const auto row = ReadRow(item); !rows.emplace(row.kind, row).second) {
      item.Fail("a second row for this kind; merge the two");
    }
  }
  for (const Node& item : names) {
    Texts known;
    for (const auto& row : Shipped()) known.insert(known.end(), {row.operator_name, FullName(row)});
    const auto name = item.Choice("operator or resource", {known.begin(), known.end()});
    for (const auto& row : Shipped()) {
      if (name == row.operator_name || name == FullName(row)) rows.emplace(row.kind, row);
    }
  }
  std::vector<Row> read;
  read.reserve(rows.size());
  for (auto& [kind, row] : rows) read.push_back(std::move(row));
  return read;
}

void UseRows(std::span<const Row> rows) {
  auto& user = TheUserRows();
  const std::scoped_lock lock(user.mutex);
  user.rows.insert(user.rows.begin(), rows.begin(), rows.end());
}

std::vector<const Row*> Rows() {
  std::vector<const Row*> rows;
  (void)FindRow([&](const Row& row) {
    if (std::ranges::find(rows, row.kind, &Row::kind) == rows.end()) rows.push_back(&row);
    return false;
  });
  return rows;
}

const Row* RowOf(model::Kind kind) {
  return IsCustom(kind) ? FindRow([&](const Row& row) { return row.kind == kind; }) : nullptr;
}

const Row* RowOf(std::string_view group, std::string_view kind) {
  if (!Contains(group, ".")) return nullptr;
  (void)Shipped();  // It gives them their Kinds.
  const auto found = model::FindCustomKind(group, kind);
  return found ? RowOf(*found) : nullptr;
}

const Row* RowOfWorkload(std::string_view kind) {
  return FindRow([&](const Row& row) { return row.is_workload && Name(row.kind) == kind; });
}

bool IsSilent(model::Kind kind) {
  const auto name = fmt::format("{}.{}", Name(kind), Info(kind).group);
  return std::ranges::any_of(TheShippedRows().silent,
                             [&](const auto& glob) { return GlobMatch(glob, name); });
}

const Row* RowOfFinalizer(std::string_view finalizer) {
  return FindRow([&](const Row& row) {
    return std::ranges::any_of(row.finalizers,
                               [&](const auto& prefix) { return finalizer.starts_with(prefix); });
  });
}

}  // namespace podstall::custom
