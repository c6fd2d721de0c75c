#include "report/json.h"

#include <yaml-cpp/emitter.h>

#include "base/text.h"
#include "report/chain_text.h"
#include "report/formats.h"

namespace podstall::report {
namespace {

Json OrNull(bool known, Json value) { return known ? std::move(value) : Json(); }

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

Json About(std::string_view ns, const model::WorkloadName& workload, const Json& rest) {
  Json json{{"namespace", ns}, {"workloadKind", workload.kind}, {"workload", workload.name}};
  json.update(rest);
  return json;
}

Json JsonOf(MaybeTime time) { return time ? FormatTime(*time) : ""; }

Json JsonOf(const roots::Link& link) {
  return {{"kind", link.kind},
          {"namespace", link.ns},
          {"name", link.name},
          {"cause", link.cause},
          {"subcause", link.subcause},
          {"message", MessageOf(link)},
          {"quote", link.quote.For(Audience::kUser)}};
}

Json JsonOf(const revisions::Change& change) {
  return {{"field", change.field}, {"from", change.from}, {"to", change.to}};
}

Json SummaryJson(const Item& item) {
  const auto& report = item.report;
  const auto if_diagnosed = [&](std::string_view text) { return item.diagnosed ? Json(text) : Json(""); };
  return {{"kind", report.kind},
          {"namespace", report.ns},
          {"name", report.name},
          {"workloadKind", report.workload.kind},
          {"workload", report.workload.name},
          {"node", report.node},
          {"status", report.status},
          {"stage", if_diagnosed(Name(report.stage))},
          {"since", if_diagnosed(FormatTime(report.since))},
          {"stalled", report.stalled},
          {"failed", item.failed},
          {"stallsAt", JsonOf(report.stalled ? std::nullopt : report.stalls_at)},
          {"holder", if_diagnosed(Name(report.finding.holder))},
          {"cause", if_diagnosed(Name(report.finding.cause))},
          {"subcause", PublicName(report.finding.subcause)},
          {"container", report.finding.container},
          {"message", MessageOf(report.finding)},
          {"quote", report.finding.quote.For(Audience::kUser)}};
}

Json JsonOf(const Item& item) {
  const auto& chain = item.report.chain;
  auto advice = item.Advise();
  const auto undo = item.rollout ? item.rollout->back.commands : std::vector<std::string>();
  advice.next.insert(advice.next.end(), undo.begin(), undo.end());
  auto json = SummaryJson(item);
  json["topOwnerKind"] = item.owner.kind;
  json["topOwner"] = item.owner.name;
  json["manager"] = nullptr;
  if (const auto& manager = item.manager)
    json["manager"] = {{"kind", manager->KindName()}, {"namespace", manager->ns}, {"name", manager->name}};
  json["root"] = chain.root() == nullptr ? Json() : JsonOf(*chain.root());
  json["chain"] = ArrayOf(chain.links);
  json["unseen"] = chain.unseen;
  json["suspicion"] = chain.suspicion;
  json["changes"] = item.rollout ? ArrayOf(item.rollout->changes) : Json::array();
  json["undo"] = undo;
  json["evidence"] = LinesFor(Audience::kUser, item.report.finding.evidence);
  json["log"] = item.log ? Json(item.log->lines.For(Audience::kUser)) : Json::array();
  json["next"] = advice.next;
  json["fix"] = advice.fix;
  json["prevention"] = advice.prevention;
  return json;
}

Json JsonOf(const Explanation& explanation) {
  auto items = ArrayOf(explanation.items);
  if (explanation.named) items.insert(items.begin(), JsonOf(*explanation.named));
  return {{"items", std::move(items)}, {"at", JsonOf(explanation.at)}, {"notes", explanation.AllNotes()}};
}

Json JsonOf(const revisions::StepTime& time) {
  return {{"step", Name(time.step.kind)},
          {"container", time.step.container},
          {"title", time.Title()},
          {"unexplained", time.unexplained},
          {"pods", time.pods},
          {"medianSeconds", OrNull(time.pods > 0, time.median / 1s)},
          {"longestSeconds", OrNull(time.pods > 0, time.longest / 1s)}};
}

Json JsonOf(const revisions::Profile& profile) {
  return {{"revision", OrNull(profile.number > 0, profile.number)},
          {"hash", profile.revision},
          {"pods", profile.pods},
          {"seconds", OrNull(profile.pods > 0, profile.ToReady() / 1s)},
          {"atLeast", profile.at_least},
          {"heldSeconds", profile.held / 1s},
          {"remarks", profile.Remarks()},
          {"initSeconds", profile.InitTime() / 1s},
          {"steps", ArrayOf(profile.steps)}};
}

Json JsonOf(const StartupItem& workload) {
  Json slower;
  if (const auto slowdown = SlowdownOf(workload)) {
    const auto& comparison = slowdown->comparison;
    slower = {{"step", Name(comparison.step.kind)},         {"container", comparison.step.container},
              {"fromSeconds", comparison.step_before / 1s}, {"toSeconds", comparison.step_after / 1s},
              {"fromHash", slowdown->before.revision},      {"message", slowdown->StepText()}};
  }
  return About(workload.ns, workload.name,
               {{"replicas", workload.replicas},
                {"initSecondsPerRollout", workload.InitPerRollout() / 1s},
                {"revisions", ArrayOf(workload.revisions)},
                {"slower", std::move(slower)},
                {"event", OrNull(!workload.event.empty(), workload.event)}});
}

Json JsonOf(const sizing::Amount& amount) {
  return {{"cpuMillis", amount.cpu_millis}, {"memoryBytes", amount.memory_bytes}};
}

Json JsonOf(const sizing::Recommendation& one) {
  Json json{
      {"name", one.container},
      {"declared", JsonOf(sizing::Amount{one.cpu.declared.Millis(), one.memory.declared.Units()})},
      {"recommended", JsonOf(sizing::Amount{one.cpu.recommended.Millis(), one.memory.recommended.Units()})}};
  for (const auto resource : sizing::kResources) {
    const auto obstacle = one.For(resource).obstacle;
    if (obstacle != sizing::Obstacle::kNone)
      json["leftAsDeclared"][std::string(Name(resource))] = Name(obstacle);
  }
  return json;
}

Json JsonOf(const sizing::Group& group) {
  return About(group.ns, group.workload,
               {{"pods", group.pods},
                {"overheadPerPod", JsonOf(group.overhead_per_pod)},
                {"initContainers", ArrayOf(group.recommendations)}});
}

Json WithPrintableText(Json json) {
  if (json.is_string()) return Printable(json.get_ref<const std::string&>());
  if (!json.is_structured()) return json;
  for (auto& child : json) child = WithPrintableText(std::move(child));
  return json;
}

std::string Dump(Json json, int indent) { return WithPrintableText(std::move(json)).dump(indent) + "\n"; }

void ItemLines::Add(Json item) {
  text_ += std::exchange(empty_, false) ? "\n  " : ",\n  ";
  text_ += WithPrintableText(std::move(item)).dump();
}

std::string ItemLines::Finish(Json rest) && {
  text_ += empty_ ? "]" : "\n]";
  if (!rest.empty()) text_ += ",";
  text_ += Dump(std::move(rest), -1).substr(1);  // Without its opening brace.
  return std::move(text_);
}

std::string OverheadJson(std::span<const sizing::Group> groups) { return Dump({{"items", ArrayOf(groups)}}); }

std::string StartupJson(std::span<const StartupItem> items, std::span<const std::string> notes) {
  return Dump({{"items", ArrayOf(items)}, {"notes", notes}});
}

std::string ToJson(const Explanation& explanation) { return Dump(JsonOf(explanation)); }

std::string ToYaml(const Explanation& explanation) {
  YAML::Emitter out;
  out.SetNullFormat(YAML::LowerNull);
  Emit(WithPrintableText(JsonOf(explanation)), out);
  return std::string(out.c_str()) + "\n";
}

}  // namespace podstall::report
