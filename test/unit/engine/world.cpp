#include "world.h"

#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "model/decode.h"

namespace podstall::test {
namespace {

using Kind = engine::Scope::Kind;

model::Pod WithAnnotations(model::Pod pod, const engine::StallAnnotations& annotations) {
  for (const auto& [key, field] : engine::kAnnotationKeys) {
    std::erase_if(pod.meta.annotations, [&key = key](const auto& entry) { return entry.first == key; });
    if (!(annotations.*field).empty()) pod.meta.annotations.emplace_back(key, annotations.*field);
  }
  return pod;
}

template <class Record>
Record Decode(const nlohmann::json& object, Record record = {}) {
  model::FromJson(object, record);
  return record;
}

void Play(World& world, const nlohmann::json& line) {
  const auto& object = line.at("object");
  const std::string kind = object.at("kind");
  const auto owner_kind = model::ParseWorkloadKind(kind);
  if (line.at("type") == "DELETED") {
    if (kind == "Pod" || owner_kind)
      world.Delete(owner_kind ? Kind::kOwners : Kind::kPods, Decode<model::Namespace>(object).meta);
  } else if (kind == "Pod") {
    world.Put(Decode<model::Pod>(object));
  } else if (kind == "Event") {
    world.Put(Decode<model::Event>(object));
  } else if (kind == "Node") {
    world.Put(Decode<model::Node>(object));
  } else if (owner_kind) {
    world.Put(Decode(object, model::Workload{.kind = *owner_kind}));
  }
}

}  // namespace

World::World(engine::Policy policy, WallTime start) : now(start), policy_(std::move(policy)) { Restart(); }

void World::Restart() {
  engine_ = std::make_unique<engine::Engine>(policy_, static_cast<engine::Output&>(*this),
                                             engine::EngineOptions{.started = now - 1s});
  for (const auto& [uid, pod] : pods_) engine_->Apply(pod, /*live=*/false, now);
  for (const auto& [name, node] : nodes_) engine_->Apply(node);
  for (const auto& [name, ns] : namespaces_) engine_->Apply(ns);
  for (const auto& [uid, owner] : owners_) engine_->Apply(owner, now);
  engine_->SetSight({.events = true, .nodes = true, .owners = true});
  for (const auto& [uid, event] : events_) {
    if (auto fact = diagnosis::ToFact(event)) engine_->Apply(event.about, *fact);
  }
  Settle();
}

void World::Settle() {
  while (!blind && engine_->NextDeadline().value_or(WallTime::max()) <= now) {
    engine_->Advance(now);
    for (const auto& uid : std::exchange(announced_, {})) {
      engine_->Apply(events_[uid].about, diagnosis::ToFact(events_[uid]).value());
    }
    for (const auto& uid : std::exchange(patched_, {})) {
      if (const auto pod = pods_.find(uid); pod != pods_.end()) {
        pod->second = WithAnnotations(pod->second, annotations_[uid]);
        engine_->Apply(pod->second, /*live=*/true, now);
      }
    }
  }
}

void World::Put(model::Pod pod) {
  if (const auto annotations = annotations_.find(pod.meta.uid); annotations != annotations_.end())
    pod = WithAnnotations(std::move(pod), annotations->second);
  const auto shared = std::make_shared<const model::Pod>(pods_[pod.meta.uid] = pod);
  engine_->Apply(shared, /*live=*/!blind, now);
  Settle();
}

void World::Put(const model::Event& event) {
  events_[event.meta.uid] = event;
  if (auto fact = diagnosis::ToFact(event)) engine_->Apply(event.about, *fact);
  Settle();
}

void World::Put(const model::Node& node) {
  engine_->Apply(nodes_[node.meta.name] = node);
  Settle();
}

void World::Put(const model::Namespace& ns) {
  engine_->Apply(namespaces_[ns.meta.name] = ns);
  Settle();
}

void World::Put(const model::Workload& owner) {
  engine_->Apply(owners_[owner.meta.uid] = owner, now);
  Settle();
}

void World::Delete(Kind kind, const model::Meta& meta) {
  engine_->Remove(kind, meta);
  pods_.erase(meta.uid);
  owners_.erase(meta.uid);
  Settle();
}

void World::RunTo(WallTime time) {
  Settle();
  while (now < time) {
    now = blind ? time : std::min(time, engine_->NextDeadline().value_or(time));
    Settle();
  }
}

void World::Note(const engine::Report& report, bool stalled) {
  notices.push_back({now, stalled, report});
  const auto uid = fmt::format("notice-{}", notices.size());
  announced_.push_back(uid);
  events_[uid] = {.about = {report.kind, report.ns, report.name, report.uid},
                  .reason = std::string(stalled ? diagnosis::kStalledReason : diagnosis::kRecoveredReason),
                  .message = fmt::format("{}: {}", Name(report.finding.cause), report.finding.message),
                  .last_timestamp = now};
}

void World::Annotate(const engine::Report& pod, const engine::StallAnnotations& annotations) {
  ++patches;
  annotations_[pod.uid] = annotations;
  patched_.push_back(pod.uid);
}

engine::StallAnnotations World::AnnotationsOf(const std::string& pod) const {
  for (const auto& [uid, known] : pods_) {
    if (known.meta.name == pod) return engine::StallAnnotations::Of(known.meta);
  }
  throw Error("no Pod " + pod);
}

model::Snapshot World::Snapshot() const {
  model::Snapshot snapshot{.has_events = true, .all_nodes = true, .all_owners = true};
  for (const auto& [uid, pod] : pods_) snapshot.pods.push_back(WithAnnotations(pod, {}));
  for (const auto& [uid, event] : events_) snapshot.events.push_back(event);
  for (const auto& [name, node] : nodes_) snapshot.nodes.push_back(node);
  for (const auto& [uid, owner] : owners_) snapshot.workloads.push_back(owner);
  return snapshot;
}

std::vector<std::string> World::Story() const {
  std::vector<std::string> story;
  for (const auto& [time, stalled, report] : notices) {
    const auto& finding = report.finding;
    story.push_back(stalled ? fmt::format("{} {} {}{}{}", Name(report.stage), Name(finding.holder),
                                          Name(finding.cause), finding.container.empty() ? "" : " ",
                                          finding.container)
                            : "Recovered");
  }
  return story;
}

std::unique_ptr<World> Replay(const std::string& name, engine::Policy policy,
                              std::optional<Duration> restart_every) {
  std::ifstream file("test/data/recordings/" + name + ".jsonl");
  if (!file) throw Error("no recording " + name);
  std::unique_ptr<World> world;
  WallTime restart;
  for (std::string text; std::getline(file, text);) {
    const auto line = nlohmann::json::parse(text);
    const WallTime at = ParseTime(line.at("at").get<std::string>()).value();
    if (!world) {
      world = std::make_unique<World>(policy, at);
      restart = restart_every ? at + *restart_every : WallTime::max();
    }
    for (; restart <= at; restart += *restart_every) {
      world->RunTo(restart);
      world->Restart();
    }
    world->RunTo(at);
    if (line.at("type") != "END") Play(*world, line);
  }
  return world;
}

}  // namespace podstall::test
