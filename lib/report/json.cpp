#include "report/json.h"

#include "base/text.h"
#include "report/chain_text.h"
#include "report/formats.h"

namespace podstall::report {
namespace {

Json OrNull(bool known, Json value) { return known ? std::move(value) : Json(); }

std::string TextOf(MaybeTime time) { return time ? FormatTime(*time) : ""; }

// The types that come by the thousand are described to a Writer, so that their text needs no tree.
void Write(Writer& out, const std::string& text) { out.Text(text); }

void Write(Writer& out, const Untrusted& text) { out.Text(text.For(Audience::kUser)); }

void Write(Writer& out, const roots::Link& link) {
  out.Object([&] {
    out["kind"].Text(link.kind);
    out["namespace"].Text(link.ns);
    out["name"].Text(link.name);
    out["cause"].Text(link.cause);
    out["subcause"].Text(link.subcause);
    out["message"].Text(MessageOf(link));
    Write(out["quote"], link.quote);
  });
}

void Write(Writer& out, const Shared<roots::Link>& link) { Write(out, *link); }

void Write(Writer& out, const revisions::Change& change) {
  out.Object([&] {
    out["field"].Text(change.field);
    out["from"].Text(change.from);
    out["to"].Text(change.to);
  });
}

void Write(Writer& out, const model::Manager& manager) {
  out.Object([&] {
    out["kind"].Text(manager.KindName());
    out["namespace"].Text(manager.ns);
    out["name"].Text(manager.name);
  });
}

template <class Value>
void Write(Writer& out, const std::vector<Value>& values) {
  out.Array([&] {
    for (const auto& value : values) Write(out, value);
  });
}

void WriteOrNull(Writer& out, const auto& maybe) { maybe ? Write(out, *maybe) : out.Scalar(nullptr); }

void WriteSummary(Writer& out, const Item& item) {
  const auto& report = item.report;
  const auto if_diagnosed = [&](std::string_view text) { return item.diagnosed ? text : ""; };
  out["kind"].Text(report.kind);
  out["namespace"].Text(report.ns);
  out["name"].Text(report.name);
  out["workloadKind"].Text(report.workload.kind);
  out["workload"].Text(report.workload.name);
  out["node"].Text(report.node);
  out["status"].Text(report.status);
  out["stage"].Text(if_diagnosed(Name(report.stage)));
  out["since"].Text(if_diagnosed(FormatTime(report.since)));
  out["stalled"].Scalar(report.stalled);
  out["failed"].Scalar(item.failed);
  out["stallsAt"].Text(TextOf(report.stalled ? std::nullopt : report.stalls_at));
  out["holder"].Text(if_diagnosed(Name(report.finding.holder)));
  out["cause"].Text(if_diagnosed(Name(report.finding.cause)));
  out["subcause"].Text(PublicName(report.finding.subcause));
  out["container"].Text(report.finding.container);
  out["message"].Text(MessageOf(report.finding));
  Write(out["quote"], report.finding.quote);
}

void Write(Writer& out, const Item& item) {
  const auto& chain = item.report.chain;
  auto advice = item.Advise();
  const std::vector<std::string> no_lines;
  const std::vector<revisions::Change> no_changes;
  const auto& undo = item.rollout ? item.rollout->back.commands : no_lines;
  advice.next.insert(advice.next.end(), undo.begin(), undo.end());
  out.Object([&] {
    WriteSummary(out, item);
    out["topOwnerKind"].Text(item.owner.kind);
    out["topOwner"].Text(item.owner.name);
    WriteOrNull(out["manager"], item.manager);
    WriteOrNull(out["root"], chain.root());
    Write(out["chain"], chain.links);
    out["unseen"].Text(chain.unseen);
    out["suspicion"].Text(chain.suspicion);
    Write(out["changes"], item.rollout ? item.rollout->changes : no_changes);
    Write(out["undo"], undo);
    Write(out["evidence"], item.report.finding.evidence);
    Write(out["log"], item.log ? item.log->lines.For(Audience::kUser) : no_lines);
    Write(out["next"], advice.next);
    out["fix"].Text(advice.fix);
    out["prevention"].Text(advice.prevention);
  });
}

void Write(Writer& out, const Explanation& explanation) {
  out.Object([&] {
    out["items"].Array([&] {
      if (explanation.named) Write(out, *explanation.named);
      for (const auto& item : explanation.items) Write(out, item);
    });
    out["at"].Text(TextOf(explanation.at));
    Write(out["notes"], explanation.AllNotes());
  });
}

Json TreeOf(const auto& value) {
  TreeWriter out;
  Write(out, value);
  return out.Take();
}

Output AppendTo(std::string& text) {
  return [&text](std::string_view piece) { text += piece; };
}

}  // namespace

Json About(std::string_view ns, const model::WorkloadName& workload, const Json& rest) {
  Json json{{"namespace", ns}, {"workloadKind", workload.kind}, {"workload", workload.name}};
  json.update(rest);
  return json;
}

Json JsonOf(MaybeTime time) { return TextOf(time); }

Json JsonOf(const roots::Link& link) { return TreeOf(link); }

Json JsonOf(const revisions::Change& change) { return TreeOf(change); }

Json JsonOf(const Item& item) { return TreeOf(item); }

Json JsonOf(const Explanation& explanation) { return TreeOf(explanation); }

Json SummaryJson(const Item& item) {
  TreeWriter out;
  out.Object([&] { WriteSummary(out, item); });
  return out.Take();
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

void ItemLines::BeginLine() { text_ += std::exchange(empty_, false) ? "\n  " : ",\n  "; }

void ItemLines::Add(Json item) {
  BeginLine();
  text_ += WithPrintableText(std::move(item)).dump();
}

void ItemLines::Add(const Item& item) {
  BeginLine();
  TextWriter out(Syntax::kJsonLine, AppendTo(text_));
  Write(out, item);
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

void Stream(const Explanation& explanation, Syntax syntax, const Output& output) {
  TextWriter out(syntax, output);
  Write(out, explanation);
  output("\n");
}

std::string ToJson(const Explanation& explanation) {
  std::string text;
  Stream(explanation, Syntax::kJson, AppendTo(text));
  return text;
}

}  // namespace podstall::report
