#include "healing/request_changes.h"

#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/text.h"

namespace podstall::healing {
namespace {

using nlohmann::json;
using sizing::Quantity;
using sizing::Resource;

json ToJson(const Requests& requests) {
  auto object = json::object();
  if (!requests.cpu.IsZero()) object["cpu"] = requests.cpu.AsCores();
  if (!requests.memory.IsZero()) object["memory"] = requests.memory.AsBytes();
  return object;
}

std::optional<Requests> ToRequests(const json& object) {
  const auto cpu = Quantity::Parse(object.value("cpu", "0"));
  const auto memory = Quantity::Parse(object.value("memory", "0"));
  if (!cpu || !memory || *cpu < Quantity{} || *memory < Quantity{}) return std::nullopt;
  return Requests{*cpu, *memory};
}

std::optional<RequestChange> ToRequestChange(const json& object) {
  try {
    const auto declared = ToRequests(object.at("declared"));
    const auto applied = ToRequests(object.at("applied"));
    auto revision = object.at("revision").get<std::string>();
    const bool is_hash = revision.size() == StableHash({}).size() &&
                         revision.find_first_not_of("0123456789abcdef") == std::string::npos;
    if (declared && applied && is_hash) return RequestChange{*declared, *applied, std::move(revision)};
    return std::nullopt;
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

Requests Requests::Of(const model::Container& container) {
  const auto& requests = container.resources.requests;
  return {sizing::Find(requests, Resource::kCpu).value_or(Quantity{}),
          sizing::Find(requests, Resource::kMemory).value_or(Quantity{})};
}

std::string Requests::Describe() const {
  std::vector<std::string> parts;
  if (!cpu.IsZero()) parts.push_back("cpu " + cpu.AsCores());
  if (!memory.IsZero()) parts.push_back("memory " + memory.AsBytes());
  return Join(parts, ", ");
}

std::string Revision(const model::Container& container) {
  const auto requests = Requests::Of(container);
  return StableHash({container.image, requests.cpu.AsCores(), requests.memory.AsCores()});
}

RequestChanges ReadRequestChanges(const model::Pod& pod) {
  RequestChanges changes;
  const auto text = model::Get(pod.meta.annotations, kDeclaredAnnotation);
  if (text.empty() || text.size() > kMaxAnnotationBytes) return changes;
  const auto all = json::parse(text, nullptr, /*allow_exceptions=*/false);
  for (const auto& container : pod.spec.init_containers) {
    const auto entry = all.find(container.name);
    if (container.IsSidecar() || entry == all.end()) continue;
    auto change = ToRequestChange(*entry);
    if (change && change->applied == Requests::Of(container))
      changes.emplace(container.name, std::move(*change));
  }
  return changes;
}

std::string WriteRequestChanges(const RequestChanges& changes) {
  auto all = json::object();
  for (const auto& [container, change] : changes) {
    all[container] = {{"declared", ToJson(change.declared)},
                      {"applied", ToJson(change.applied)},
                      {"revision", change.revision}};
  }
  return all.dump();
}

}  // namespace podstall::healing
