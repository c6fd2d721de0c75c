#include "snapshot/lister.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "model/decode.h"
#include "model/json.h"
#include "state/event_fact.h"

namespace podstall::snapshot {
namespace {

// A decoded record has room to spare in each list, which a copy has not. Rules read one condition of a Node.
model::Object Compact(model::Object object) {
  if (std::holds_alternative<model::Pod>(object)) return object;
  if (auto* node = std::get_if<model::Node>(&object))
    std::erase_if(node->conditions, [](const model::Condition& it) { return it.type != model::kReady; });
  return {std::as_const(object)};
}

// Throws Error unless `body` is an object of this kind.
model::Json Parsed(model::JsonParser& parser, const kube::Client& client, const kube::Resource& resource,
                   const std::string& body, std::string_view kind) {
  const auto object = parser.Parse(body);
  if (!object || Text(*object, "kind") != kind) {
    throw Error(fmt::format("{} did not answer as an API server does when asked for {}",
                            Printable(client.server()), resource.Describe()));
  }
  return *object;
}

}  // namespace

std::string FieldIs(std::string_view field, std::string_view value) {
  auto selector = std::string(field) + "=";
  for (const char character : value) {
    if (character == '\\' || character == ',' || character == '=') selector += '\\';
    selector += character;
  }
  return selector;
}

bool Lister::Refused(const kube::Resource& resource, kube::Failure failure) {
  if (!failure.forbidden() || resource.plural == "pods") throw RequestError(std::move(failure));
  if (hidden_.empty()) first_refusal_ = std::move(failure.message);
  if (std::ranges::count(hidden_, resource.Name()) == 0) hidden_.push_back(resource.Name());
  return false;
}

bool Lister::List(const watch::Selection& selection) {
  const auto add = [&](std::string_view bytes) {
    try {
      auto object = model::FromProtobuf(selection.kind, bytes);
      const auto* event = std::get_if<model::Event>(&object);
      if (event == nullptr || state::MayBearOnStall(*event) || event->reason == state::kSlowerReason)
        snapshot_.Add(Compact(std::move(object)));
    } catch (const Error&) {
      ++malformed_;
    }
  };
  auto failure = client_.List(selection.Resource(), add, stop_);
  if (failure) return Refused(selection.Resource(), *std::move(failure));
  if (selection.IsComplete()) snapshot_.complete.emplace(selection.kind, selection.ns);
  return true;
}

bool Lister::ListMore(const watch::Selection& selection, bool worth_a_note) {
  Lister fresh(client_, stop_);
  if (snapshot_.packed) fresh.snapshot_.packed.emplace();
  try {
    if (!fresh.List(selection))
      return worth_a_note && Refused(selection.Resource(), {"list", 403, fresh.first_refusal_});
  } catch (const RequestError& error) {
    if (!error.failure().forbidden()) throw;
    return false;
  }
  malformed_ += fresh.malformed_;
  snapshot_.Merge(std::move(fresh.snapshot_));
  return true;
}

bool Lister::ListAsJson(const watch::Selection& selection) {
  const auto resource = selection.Resource();
  const auto response = client_.Send({.path = resource.ListPath()}, stop_);
  if (!response.ok())
    return Refused(resource, {"list", response.status, DescribeFailure("list", resource, response)});
  model::JsonParser parser;
  const auto body =
      Parsed(parser, client_, resource, response.body, std::string(Name(selection.kind)) + "List");
  for (const auto& item : Elements(body, "items")) snapshot_.Add(model::FromJson(selection.kind, item));
  return true;
}

void Lister::ListMetadata(const watch::Selection& selection) {
  const auto resource = selection.Resource();
  const auto response =
      client_.Send({.path = resource.ListPath(),
                    .accept = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"},
                   stop_);
  if (!response.ok()) return;
  model::JsonParser parser;
  const auto body = Parsed(parser, client_, resource, response.body, "PartialObjectMetadataList");
  for (const auto& item : Elements(body, "items")) snapshot_.Add(model::FromJson(selection.kind, item));
}

bool Lister::Get(const model::ObjectRef& object) {
  const auto resource = watch::Selection{object.kind, object.ns}.Resource();
  const auto response = client_.Send({.path = resource.Path(object.name)}, stop_);
  if (response.status == 404) return true;
  if (!response.ok())
    return Refused(resource, {"get", response.status, DescribeFailure("get", resource, response)});
  model::JsonParser parser;
  snapshot_.Add(
      model::FromJson(object.kind, Parsed(parser, client_, resource, response.body, Name(object.kind))));
  return true;
}

void Lister::RequireNamespace(const std::string& name) {
  if (Get({model::Kind::kNamespace, "", name}) && snapshot_.namespaces.empty()) {
    throw Error(fmt::format("namespace \"{}\" does not exist; `kubectl get namespaces` lists those that do",
                            Printable(name)));
  }
}

std::vector<std::string> Lister::Notes() const {
  std::vector<std::string> notes;
  if (!hidden_.empty()) {
    const auto hidden = [&](std::string_view name) { return std::ranges::count(hidden_, name) > 0; };
    auto& note = notes.emplace_back(
        fmt::format("Could not see {}: you lack the right to read them.", Join(hidden_, ", ")));
    if (hidden("events")) note += " Without Events, some causes stay general and refused Pods may go unseen.";
    if (hidden("nodes")) note += " Without Nodes, a dead node cannot be told from a silent kubelet.";
  }
  if (malformed_ > 0) notes.push_back(fmt::format("{} objects could not be decoded.", malformed_));
  return notes;
}

}  // namespace podstall::snapshot
