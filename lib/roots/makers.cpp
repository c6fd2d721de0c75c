// From a Secret, a ConfigMap or a volume that a Pod lacks to the custom resource that should provide it.
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include "base/text.h"
#include "roots/edges.h"

namespace podstall::roots {
namespace {

using diagnosis::Cause;
using model::CustomResource;
using model::Kind;

std::optional<model::ObjectRef> LackedBy(const Stall& from) {
  const auto& [cause, subject] = std::tie(from.finding.cause, from.finding.subject);
  if (cause != Cause::kMissingSecret && cause != Cause::kMissingConfigMap && cause != Cause::kMissingKey)
    return std::nullopt;
  const bool secret = cause == Cause::kMissingSecret || subject.starts_with("secret/");
  const auto name = subject.substr(subject.find('/') + 1);
  if (name.empty()) return std::nullopt;
  return model::ObjectRef{secret ? Kind::kSecret : Kind::kConfigMap, from.ns, name};
}

const CustomResource* MakerByRow(RootInput& input, const Stall& from, const model::ObjectRef& lacked) {
  for (const auto* maker : input.MakersOf(lacked)) {
    // An operator's own Pod may just as well lack what the user was to bring under that name.
    const auto& label = custom::RowOf(maker->kind)->pod_label;
    if (label.empty() || model::Get(from.footprint.labels, label) != maker->meta.name) return maker;
  }
  return nullptr;
}

// Whether its name or its words show that a resource should make the object, and does not just need it too.
bool SeemsToMake(const CustomResource& resource, const std::string& words, const Stall& from,
                 const model::ObjectRef& lacked) {
  static const LazyRE2 kLacks{R"((?i)not ?found|n.t (?:find|exist|get|read|load)|missing|no such|wait|)"
                              R"((?:to|error) (?:get|fetch|read|load|retriev|find)|needs|requires)"};
  static const LazyRE2 kMakesNothing{
      "Route|Gateway|Ingress|Monitor|Rule|Policy|Scaled|Autoscaler|VirtualService"};
  const std::string kind(Name(lacked.kind));
  const auto* row = custom::RowOf(resource.kind);
  if (row != nullptr && custom::MayMake(*row, lacked.kind)) return false;
  const bool names_it = diagnosis::Mentions(words, lacked.name) &&
                        Contains(absl::AsciiStrToLower(words), absl::AsciiStrToLower(kind));
  if (row == nullptr && resource.meta.name == lacked.name) {
    if (Contains(Name(resource.kind), kind)) return true;
    // A chart gives all that it installs the name of the workload.
    if (!names_it)
      return !from.workload.name.starts_with(lacked.name) &&
             !RE2::PartialMatch(std::string(Name(resource.kind)), *kMakesNothing);
  }
  return names_it && !RE2::PartialMatch(words, *kLacks);
}

std::string WordsOf(const CustomResource& resource) {
  std::string words;
  for (const auto& condition : resource.conditions) words += condition.message.For(Audience::kRules) + " ";
  for (const auto& field : resource.fields.For(Audience::kRules)) words += field.second + " ";
  return words;
}

// The runs of letters and digits.
std::vector<std::string> RunsIn(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return !absl::ascii_isalnum(c); }, ' ');
  return absl::StrSplit(text, ' ', absl::SkipEmpty());
}

std::vector<std::string> RunsOf(const CustomResource& resource) {
  return RunsIn(WordsOf(resource) + resource.meta.name);
}

// At least those that have this name, or mention it.
std::span<const CustomResource* const> MayMention(RootInput& input, const std::string& ns,
                                                  const std::string& name) {
  const RootInput::Resources* fewest = nullptr;
  for (const auto& run : RunsIn(name)) {
    const auto& with_run = input.ResourcesUnder(ns, RunsOf, run);
    if (fewest == nullptr || with_run.size() < fewest->size()) fewest = &with_run;
  }
  if (fewest == nullptr) return {};
  input.view().CountListed(fewest->size());
  return *fewest;
}

const CustomResource* MakerAtHand(RootInput& input, const Stall& from, const model::ObjectRef& lacked) {
  const CustomResource* found = nullptr;
  for (const auto* resource : MayMention(input, from.ns, lacked.name)) {
    const bool namesake = resource->meta.name == lacked.name;
    const auto words = WordsOf(*resource);
    if (!namesake && (found != nullptr || !Contains(words, lacked.name))) continue;
    const auto verdict = custom::Judge(*resource, input.view());
    const bool unwell = verdict.state >= custom::State::kProgressing || input.StallOf(*resource) != nullptr;
    if (unwell && SeemsToMake(*resource, words + verdict.warning.For(Audience::kRules), from, lacked))
      found = resource;
  }
  return found;
}

// A resource that makes its object only while a Pod has it as a volume.
void FollowMounts(RootInput& input, const Stall& from, const model::Meta& maker, const Edge& way,
                  Edge unmounted, Edges& edges) {
  if (std::ranges::count(from.footprint.providers, maker.name) > 0 || !input.KnowsPods(from.ns)) return;
  const auto& by_provider = input.Index<Stall>(from.ns, [&](auto& index) {
    for (const auto* stall : input.StallsIn(from.ns)) {
      for (const auto& name : stall->footprint.providers) index.Add(state::KeyOf(name), *stall);
    }
  });
  const auto stalls = by_provider.Under(state::KeyOf(maker.name));
  const auto has_volumes = [](const Stall* stall) { return stall->stage > diagnosis::Stage::kPreparing; };
  if (std::ranges::any_of(stalls, has_volumes)) return;
  if (!stalls.empty()) return LeadTo(stalls, from, way, edges);
  const auto& placed = input.Index<Occupant>(from.ns, [&](auto& index) {
    for (const auto& it : input.OccupantsIn(from.ns)) {
      for (const auto& name : it.example->providers) index.Add(state::KeyOf(name), it);
    }
  });
  if (placed.Under(state::KeyOf(maker.name)).empty()) edges.list.push_back(std::move(unmounted));
}

// "longhorn.io" of driver.longhorn.io
std::string_view DomainOf(std::string_view name) {
  return name.substr(name.rfind('.', name.rfind('.') - 1) + 1);
}

// Null unless just one fits, since anyone can give a resource that name.
const CustomResource* ResourceOfVolume(RootInput& input, const model::PersistentVolume& volume) {
  for (const auto* row : custom::Rows()) {
    if (row->csi_driver == volume.driver) input.view().Require(row->kind, "");
  }
  std::vector<const CustomResource*> found;
  const auto name_of = [](const CustomResource& it) { return std::vector{it.meta.name}; };
  for (const auto* resource : input.ResourcesUnderEither("", name_of, volume.handle, volume.meta.name)) {
    const auto& name = resource->meta.name;
    const auto* row = custom::RowOf(resource->kind);
    const bool fits = row != nullptr ? row->csi_driver == volume.driver
                                     : name.starts_with("pvc-") ||
                                           DomainOf(Info(resource->kind).group) == DomainOf(volume.driver);
    if (fits && custom::Judge(*resource, input.view()).state == custom::State::kFailing)
      found.push_back(resource);
  }
  const bool together =
      std::ranges::all_of(found, [&](auto* it) { return it->meta.ns == found[0]->meta.ns; });
  return found.empty() || !together ? nullptr : found.front();
}

}  // namespace

void FollowMakers(RootInput& input, const Stall& from, Edges& edges) {
  const auto lacked = LackedBy(from);
  if (!lacked) return;
  const auto* known = MakerByRow(input, from, *lacked);
  const auto* maker = known != nullptr ? known : MakerAtHand(input, from, *lacked);
  if (maker == nullptr) return;
  const auto& info = Info(maker->kind);
  const diagnosis::Target object{std::string(Name(lacked->kind)), from.ns, lacked->name};
  const diagnosis::Target provider{KindText(maker->kind), maker->meta.ns, maker->meta.name};
  const diagnosis::Placeholders values{
      {"object", object.kind + " " + object.name},
      {"maker", provider.kind + " " + provider.name},
      {"resource", fmt::format("{}.{}/{}", info.plural, info.group, provider.name)},
      {"key", from.finding.cause == Cause::kMissingKey ? from.finding.facts.detail : ""},
      {"near", from.finding.facts.near_miss}};
  const auto way =
      known != nullptr ? Extended({}, "MadeBy", object, values) : Extended({}, "SeemsMadeBy", object, values);
  edges.remark = way;
  if (known == nullptr || !custom::RowOf(maker->kind)->makes_while_mounted)
    return FollowResource(input, from, *maker, way, edges);
  edges.remark = Extended({}, "MadeWhileMounted", object, values);
  FollowMounts(input, from, maker->meta, edges.remark, Extended(way, "NotMounted", provider, values), edges);
}

void FollowVolumes(RootInput& input, const Stall& from, Edges& edges) {
  const auto& finding = from.finding;
  if (finding.cause != Cause::kVolumeAttachFailed && finding.cause != Cause::kVolumeMountFailed) return;
  for (const auto& name : from.footprint.claims) {
    const auto claim = input.view().Get<model::PersistentVolumeClaim>(from.ns, name);
    if (!claim || claim->volume.empty() || (!finding.subject.empty() && finding.subject != claim->volume))
      continue;
    model::PersistentVolume volume{.meta = {.name = claim->volume}};
    if (const auto known = input.view().Get<model::PersistentVolume>("", claim->volume)) {
      volume = *known.value;
    } else if (const auto storage = input.view().Get<model::StorageClass>("", claim->Class().value_or(""))) {
      volume.driver = storage->provisioner;
    }
    const auto* resource = volume.driver.empty() ? nullptr : ResourceOfVolume(input, volume);
    if (resource == nullptr) continue;
    auto way =
        Extended({}, "ClaimBound", {"PersistentVolumeClaim", from.ns, name}, {{"volume", claim->volume}});
    way =
        Extended(way, "VolumeOfDriver", {"PersistentVolume", "", claim->volume}, {{"driver", volume.driver}});
    FollowResource(input, from, *resource, way, edges);
  }
}

}  // namespace podstall::roots
