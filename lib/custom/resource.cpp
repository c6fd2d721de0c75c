#include "custom/resource.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include "base/error.h"
#include "base/text.h"
#include "custom/conventions.h"
#include "model/json.h"
#include "state/shorten.h"

namespace podstall::custom {
namespace {

using model::CustomResource;
using model::Json;

constexpr size_t kMostConditions = 48;
constexpr size_t kMostStatusFields = 24;
constexpr size_t kMostValues = 64;  // Of one path.
constexpr size_t kLongestWord = 253;
constexpr size_t kLongestMessage = 1000;
constexpr int kDeepest = 3;
constexpr const char* kResumesField = "resumesAfter";

std::string ScalarOf(const Json& value, size_t most = kLongestWord) {
  if (value.is_null() || value.is_structured()) return "";
  if (!value.is_string()) return value.Dump();
  return Text(value).size() > most ? state::Shortened(Text(value), most) : Printable(Text(value), most);
}

int64_t ObservedBy(const Json& object) {
  return ParseNumber<int64_t>(ScalarOf(Member(object, "observedGeneration"))).value_or(0);
}

// `key` is its type where the conditions are a map. The value may then be the status alone.
void AddCondition(std::string_view key, const Json& value, bool nested, CustomResource& resource) {
  auto type = value.contains("type") ? ScalarOf(Member(value, "type")) : Printable(key, kLongestWord);
  if (type.empty()) return;
  auto status = ScalarOf(value.is_object() ? Member(value, "status") : value);
  if (const auto lower = absl::AsciiStrToLower(status); OneOf(lower, {"true", "false"}))
    status = lower == "true" ? "True" : "False";
  // Parts come by the hundred, and the few that are not well must find room.
  if (resource.conditions.size() >= (nested && status == "True" ? kMostConditions / 2 : kMostConditions))
    return;
  auto changed = ParseTime(Text(value, "lastTransitionTime"));
  if (changed && *changed < WallTime{24h * 365}) changed.reset();
  resource.conditions.push_back({.type = std::move(type),
                                 .status = std::move(status),
                                 .reason = ScalarOf(Member(value, "reason")),
                                 .message = ScalarOf(Member(value, "message"), kLongestMessage),
                                 .changed = changed,
                                 .observed_generation = ObservedBy(value),
                                 .nested = nested,
                                 .minor = Text(value, "severity") == "Info"});
}

void AddConditions(const Json& part, int depth, CustomResource& resource) {
  Member(part, "conditions").ForEachChild([&](std::string_view key, const Json& value) {
    AddCondition(key, value, depth > 0, resource);
  });
  if (depth == kDeepest) return;
  part.ForEachChild([&](std::string_view key, const Json& child) {
    if (child.is_structured() && key != "conditions" && WhatHolds(key) != Holds::kPast)
      AddConditions(child, depth + 1, resource);
  });
}

// The phases, errors and messages of a status, and of those of its parts that are a status or an error too.
void AddStatusFields(const Json& part, const std::string& path, int depth, model::StringMap& fields) {
  part.ForEachChild([&](std::string_view key, const Json& child) {
    const auto holds = path.ends_with(".statuses") ? Holds::kPhase : WhatHolds(key);
    if (holds == Holds::kPast || fields.size() >= kMostStatusFields) return;
    const auto below = path + "." + Printable(key, kLongestWord);
    if (holds == Holds::kOther) {
      if (child.As<bool>() == true && Has(Says::kFault, WordsOf(key))) fields.emplace_back(below, "true");
      if (depth == 0 && !Text(child, "health").empty())
        fields.emplace_back(below + ".health", ScalarOf(Member(child, "health")));
      return;
    }
    Json value = child;
    if (child.is_array() && holds != Holds::kPhase && child.size() > 0) value = Elements(part, key).front();
    if (holds == Holds::kError && value.is_object()) value = Member(value, "message");
    if (value.is_object() && holds == Holds::kPhase && depth < kDeepest - 1) {
      AddStatusFields(value, below, depth + 1, fields);
    } else if (holds == Holds::kFlag ? value.As<bool>().has_value() : !Text(value).empty()) {
      fields.emplace_back(below, ScalarOf(value, kLongestMessage));
    }
  });
}

// A path leads through every item of a list, or the one that it numbers, and a key may have dots of its own.
// `*` is any key.
void Collect(const Json& value, std::string_view path, std::vector<std::string>& found,
             const std::vector<std::string>& wanted = {}) {
  if (path.empty() && !value.is_structured()) {
    if (auto text = ScalarOf(value, kLongestMessage); !text.empty() && MatchesAny(wanted, text))
      found.push_back(std::move(text));
  }
  const bool numbered = ParseNumber<size_t>(path.substr(0, path.find('.'))).has_value();
  size_t index = 0;
  value.ForEachChild([&](std::string_view name, const Json& child) {
    if (found.size() >= kMostValues) return;
    if (value.is_array() && !numbered) return Collect(child, path, found, wanted);
    const auto key =
        value.is_array() ? std::to_string(index++) : std::string(path.starts_with('*') ? "*" : name);
    if (!key.empty() && path.starts_with(key) && (path.size() == key.size() || path[key.size()] == '.'))
      Collect(child, path.substr(std::min(key.size() + 1, path.size())), found, wanted);
  });
}

Shared<model::Workload> ReadAsDeployment(const Json& object) {
  try {
    return {std::make_shared<const model::Workload>(
        std::get<model::Workload>(model::FromJson(model::Kind::kDeployment, object)))};
  } catch (const Error&) {  // No schema of Kubernetes' has checked it.
    return {};
  }
}

std::vector<std::string> Expand(const std::string& text, const model::StringMap& fields) {
  const auto open = text.find('{');
  if (open == std::string::npos) return {text};
  const auto close = text.find('}', open);
  const auto ends = Expand(text.substr(close + 1), fields);
  std::vector<std::string> texts;
  for (const auto& [path, value] : fields) {
    if (path != std::string_view(text).substr(open + 1, close - open - 1)) continue;
    for (const auto& end : ends) {
      if (texts.size() < kMostValues) texts.push_back(text.substr(0, open).append(value).append(end));
    }
  }
  return texts;
}

std::vector<model::ObjectRef> Follow(const CustomResource& resource, std::vector<Pointer> Row::*pointers) {
  static const LazyRE2 kName{"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?"};
  const auto* row = RowOf(resource.kind);
  if (row == nullptr) return {};
  const auto all = [&](const Template& choices) {
    for (const auto& choice : choices) {
      if (auto texts = Expand(choice, resource.fields.For(Audience::kRules)); !texts.empty()) return texts;
    }
    return std::vector<std::string>();
  };
  const auto one = [&](const Template& choices, std::string_view otherwise) {
    const auto texts = all(choices);
    return texts.empty() ? std::string(otherwise) : texts.front();
  };
  std::vector<model::ObjectRef> objects;
  for (const auto& pointer : row->*pointers) {
    const auto kind_name = one(pointer.kind, "");
    auto kind = model::FindCustomKind(one(pointer.group, Info(row->kind).group), kind_name);
    if (!kind && pointer.group.empty()) kind = model::ParseKind(kind_name);
    if (!kind) continue;
    const auto ns = Info(*kind).namespaced ? one(pointer.ns, resource.meta.ns) : "";
    if (Info(*kind).namespaced && !RE2::FullMatch(ns, *kName)) continue;
    for (const auto& name : all(pointer.name)) {
      if (RE2::FullMatch(name, *kName)) objects.push_back({*kind, ns, name, ""});
    }
  }
  return objects;
}

}  // namespace

model::Object FromJson(model::Kind kind, const Json& object) {
  auto result = model::FromJson(kind, object);
  auto* resource = std::get_if<CustomResource>(&result);
  if (resource == nullptr) return result;
  const auto status = Member(object, "status");
  auto& fields = resource->fields.For(Audience::kStore);
  resource->has_status = status.size() > 0 || !Text(status).empty();
  resource->observed_generation = ObservedBy(status);
  AddConditions(status, 0, *resource);
  AddStatusFields(status, "status", 0, fields);
  if (!Text(status).empty()) fields.emplace_back("status", ScalarOf(status));
  for (const std::string key : {"paused", "suspend", "suspended"}) {
    if (ScalarOf(Member(Member(object, "spec"), key)) == "true") fields.emplace_back("spec." + key, "true");
  }
  const auto* row = RowOf(kind);
  if (row == nullptr && ScalarOf(Member(Member(object, "spec"), "replicas")) == "0")
    fields.emplace_back("spec.replicas", "0");
  if (row == nullptr) return result;
  for (const auto& path : row->paths) {
    std::vector<std::string> values;
    std::vector<std::string> wanted;  // A map may have thousands of entries, and few that a sign is about.
    for (const auto& sign : row->signs) {
      if (sign.field == path && Contains(path, "*"))
        wanted.insert(wanted.end(), sign.values.begin(), sign.values.end());
    }
    if (!model::Has(fields, path)) Collect(object, path, values, wanted);
    for (auto& value : values) fields.emplace_back(path, std::move(value));
  }
  std::vector<std::string> timers;
  for (const auto& choice : row->resumes_after) {
    for (const auto& path : Expand(choice, fields)) Collect(object, path, timers);
  }
  if (!timers.empty()) fields.emplace_back(kResumesField, timers.front());
  if (row->is_workload) resource->workload = ReadAsDeployment(object);
  return result;
}

std::vector<model::ObjectRef> Makes(const CustomResource& resource) { return Follow(resource, &Row::makes); }
std::vector<model::ObjectRef> Needs(const CustomResource& resource) { return Follow(resource, &Row::needs); }

bool Resumes(const CustomResource& resource) {
  return model::Has(resource.fields.For(Audience::kRules), kResumesField);
}

bool MayMake(const Row& row, model::Kind kind) {
  return std::ranges::any_of(row.makes, [&](const Pointer& made) { return made.kind.front() == Name(kind); });
}

}  // namespace podstall::custom
