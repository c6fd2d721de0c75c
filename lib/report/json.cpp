#include "report/json.h"

#include <yaml-cpp/emitter.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/formats.h"

namespace podstall::report {
namespace {

using Json = nlohmann::ordered_json;

// JSON would carry any text, but `jq -r` hands it to a terminal.
Json Lines(std::span<const std::string> lines) {
  auto array = Json::array();
  for (const auto& line : lines) array.push_back(Printable(line));
  return array;
}

}  // namespace

Json LinkJson(const roots::Link& link) {
  return {{"kind", Printable(link.kind)},
          {"namespace", Printable(link.ns)},
          {"name", Printable(link.name)},
          {"cause", Printable(link.cause)},
          {"message", Printable(link.message)}};
}

Json ItemJson(const Item& item) {
  const auto& report = item.report;
  const auto& finding = report.finding;
  auto advice = item.Advise();
  const auto undo = item.rollout ? item.rollout->back.commands : std::vector<std::string>();
  advice.next.insert(advice.next.end(), undo.begin(), undo.end());
  Json json;
  const auto put = [&](const char* name, std::string_view text, bool applies = true) {
    json[name] = applies ? Printable(text) : "";
  };
  put("kind", report.kind);
  put("namespace", report.ns);
  put("name", report.name);
  put("workloadKind", report.workload.kind);
  put("workload", report.workload.name);
  put("node", report.node);
  put("status", report.status);
  put("stage", Name(report.stage), item.diagnosed);
  put("since", FormatTime(report.since), item.diagnosed);
  json["stalled"] = report.stalled;
  json["failed"] = item.failed;
  put("stallsAt", FormatTime(report.stalls_at.value_or(WallTime{})), report.stalls_at && !report.stalled);
  put("holder", Name(finding.holder), item.diagnosed);
  put("cause", Name(finding.cause), item.diagnosed);
  put("container", finding.container);
  put("message", finding.message);
  json["root"] = report.chain.root() == nullptr ? Json() : LinkJson(*report.chain.root());
  json["chain"] = Json::array();
  for (const auto& link : report.chain.links) json["chain"].push_back(LinkJson(link));
  put("unseen", report.chain.unseen);
  put("suspicion", report.chain.suspicion);
  json["changes"] = Json::array();
  if (item.rollout) {
    for (const auto& [field, from, to] : item.rollout->changes)
      json["changes"].push_back({{"field", field}, {"from", from}, {"to", to}});
  }
  json["undo"] = Lines(undo);
  json["evidence"] = Lines(finding.evidence);
  json["log"] = item.log ? Lines(item.log->lines) : Json::array();
  json["next"] = Lines(advice.next);
  put("fix", advice.fix);
  put("prevention", advice.prevention);
  return json;
}

namespace {

Json Document(const Explanation& explanation) {
  Json json;
  json["items"] = Json::array();
  auto notes = explanation.notes;
  for (const auto& item : explanation.items) {
    json["items"].push_back(ItemJson(item));
    if (item.log && !item.log->problem.empty()) {
      notes.push_back("Could not see the log of " + item.log->container + ": " + item.log->problem);
    }
  }
  json["at"] = FormatTime(explanation.at);
  json["notes"] = Lines(notes);
  return json;
}

void Emit(const Json& value, YAML::Emitter& out) {
  if (value.is_string()) {
    out << YAML::DoubleQuoted << value.get<std::string>();  // Or a Pod named "no" would read as false.
  } else if (value.is_null()) {
    out << YAML::Null;
  } else if (value.is_primitive()) {
    out << value.dump();
  } else {
    if (value.empty()) out << YAML::Flow;
    out << (value.is_object() ? YAML::BeginMap : YAML::BeginSeq);
    for (const auto& entry : value.items()) {
      if (value.is_object()) out << entry.key();
      Emit(entry.value(), out);
    }
    out << (value.is_object() ? YAML::EndMap : YAML::EndSeq);
  }
}

}  // namespace

std::string ToJson(const Explanation& explanation) { return Document(explanation).dump(2) + "\n"; }

std::string ToYaml(const Explanation& explanation) {
  YAML::Emitter out;
  out.SetNullFormat(YAML::LowerNull);
  Emit(Document(explanation), out);
  return std::string(out.c_str()) + "\n";
}

}  // namespace podstall::report
