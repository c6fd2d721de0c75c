#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "base/text.h"
#include "diagnosis/finding.h"
#include "engine/load.h"
#include "files/files.h"
#include "kube/stream_parsers.h"
#include "model/config_map.h"
#include "model/decode.h"
#include "targets.h"

namespace podstall::fuzz {
namespace {

// What an Event's message may hold.
constexpr size_t kMaxMessageBytes = 1024;

void CheckReport(const engine::Report& report, WallTime now) {
  const diagnosis::Finding& finding = report.finding;
  Expect(report.since <= now, "no clock starts in the future");
  Expect(report.stalled || !report.stalls_at || *report.stalls_at > now, "a deadline lies ahead");
  Expect(!report.stalled || !finding.message.empty(), "a stall says why");
  Expect(finding.message.size() <= kMaxMessageBytes, "the message fits an Event");
  Expect(finding.holder == HolderOf(finding.cause) || finding.holder == HolderOf(finding.cause, true),
         "the holder is the cause's");

  std::vector<std::string> texts = Advise(finding, {report.kind, report.ns, report.name, report.node}).next;
  for (const auto& line : finding.evidence) texts.push_back(line.For(Audience::kUser));
  texts.insert(texts.end(), {finding.message, finding.subject, finding.source, finding.container});
  for (const auto& link : report.chain.links)
    texts.insert(texts.end(), {link->kind, link->ns, link->name, link->message, link->tenant_message});
  texts.insert(texts.end(), report.chain.next.begin(), report.chain.next.end());
  texts.insert(texts.end(), {report.chain.fix, report.chain.unseen});
  for (const std::string& text : texts) Expect(Printable(text) == text, "a finding is printable");
}

// Judges while the Pods are young, once they have stalled, and by a clock that is behind.
void CheckJudgement(const model::Snapshot& snapshot) {
  constexpr WallTime kUndated = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};
  const WallTime start =
      snapshot.pods.empty() ? kUndated : snapshot.pods.at(0).meta.created.value_or(kUndated);
  for (const WallTime now : {start + 20s, start + 1h, start - 1h}) {
    for (const engine::Report& report : engine::Load(snapshot, {}, now)->List({}, now))
      CheckReport(report, now);
  }
}

// Everything that a stream parser says when `input` arrives in portions of `portion` bytes.
using Transcript = std::vector<std::string>;

template <class Parser, class Finish>
void Feed(Parser parser, std::string_view input, size_t portion, Transcript& said, Finish finish) {
  try {
    // Each portion is a copy that dies at once, so that a parser that keeps a view of it is caught.
    for (size_t at = 0; at < input.size(); at += portion) parser.Feed(std::string(input.substr(at, portion)));
    said.push_back(finish(parser));
  } catch (const kube::MalformedStream& error) {
    said.emplace_back(error.what());
  }
}

Transcript ReadList(std::string_view input, size_t portion) {
  Transcript said;
  const auto note = [&](std::string_view text) { said.emplace_back(text); };
  Feed(kube::ListParser(note, note, input.starts_with('{')), input, portion, said,
       [](const kube::ListParser& parser) {
         const kube::ListMeta meta = parser.Finish();
         Expect(!meta.resource_version.empty(), "a list can be watched from");
         return meta.resource_version + " " + meta.continue_token;
       });
  return said;
}

Transcript ReadWatch(std::string_view input, size_t portion) {
  Transcript said;
  const auto note = [&](std::string_view text) { said.emplace_back(text); };
  const auto on_event = [&](const kube::WatchFrame& event) {
    note(std::to_string(static_cast<int>(event.type)));
    note(event.object);
    note(event.resource_version);
    if (const auto status = kube::ParseStatus(event.object)) note(status->message);
  };
  Feed(kube::WatchParser(
           on_event,
           [&](std::string_view why, bool maybe_deletion) {
             note(why);
             note(maybe_deletion ? "deletion" : "change");
           },
           input.starts_with('{')),
       input, portion, said, [](const kube::WatchParser& parser) {
         return std::string(parser.between_frames() ? "whole" : "cut");
       });
  return said;
}

void CheckPortions(std::string_view input, Transcript (*read)(std::string_view, size_t)) {
  const Transcript whole = read(input, input.size());
  for (const size_t portion : {1, 7, 500}) {
    Expect(read(input, portion) == whole, "how the bytes arrive does not matter");
  }
}

}  // namespace

void CheckFiles(std::string_view input) {
  files::Saved saved;
  try {
    saved = files::ReadBytes(std::string(input));
  } catch (const Error& error) {
    return Expect(Printable(error.what()) == error.what(), "an error is one printable line");
  }
  CheckJudgement(saved.snapshot);
}

void CheckList(std::string_view input) { CheckPortions(input, ReadList); }

void CheckWatch(std::string_view input) { CheckPortions(input, ReadWatch); }

void CheckRecords(std::string_view input) {
  model::Snapshot snapshot{.complete = {{model::Kind::kEvent, ""}}};
  if (input.size() % 2 == 0) snapshot.complete.emplace(model::Kind::kNode, "");
  std::vector<std::pair<std::string_view, std::string_view>> objects;
  try {
    for (protozero::pbf_reader message(input.data(), input.size()); message.next();) {
      if (message.wire_type() != protozero::pbf_wire_type::length_delimited) break;
      const std::string_view kind = Name(model::kKinds.at((message.tag() - 1) % model::kKinds.size()).kind);
      const auto bytes = message.get_view();
      objects.emplace_back(kind, std::string_view(bytes.data(), bytes.size()));
    }
  } catch (const protozero::exception&) {
    // Only this test's own framing is broken. The objects before that point still count.
  }
  for (const auto& [kind, bytes] : objects) {
    try {
      snapshot.Add(model::FromProtobuf(model::ParseKind(kind).value(), bytes));
    } catch (const Error& error) {
      Expect(Printable(error.what()) == error.what(), "an error is one printable line");
    }
  }
  CheckJudgement(snapshot);
}

}  // namespace podstall::fuzz
