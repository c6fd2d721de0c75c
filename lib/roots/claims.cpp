#include "base/text.h"
#include "diagnosis/causes.h"
#include "diagnosis/volumes.h"
#include "roots/edges.h"

namespace podstall::roots {
namespace {

using diagnosis::Cause;
using diagnosis::kNoProvisioner;
using diagnosis::kPassingFailures;
using model::PersistentVolumeClaim;
using model::StorageClass;
using state::FactKind;

// A provisioner that works has answered by then, or has said that it is at it.
constexpr Duration kProvisionerPatience = 1min;
// A file system or a restored snapshot can take many minutes, during which each call of the driver times out.
constexpr Duration kLongestProvisioning = 1h;
constexpr Duration kPatienceWithTimeouts = 5min;

Edge ClaimFault(const std::string& ns, const std::string& claim, diagnosis::RootName row,
                diagnosis::Placeholders values) {
  return Extended({}, row, {"PersistentVolumeClaim", ns, claim}, std::move(values));
}

Edge WithoutClass(RootInput& input, const PersistentVolumeClaim& claim) {
  constexpr size_t kMostListed = 4;
  const auto& [ns, name] = std::tie(claim.meta.ns, claim.meta.name);
  const auto classes = input.view().List<StorageClass>("");
  diagnosis::Placeholders values;
  if (const auto names = classes.Names(); names.size() <= kMostListed) values["classes"] = Join(names, ", ");
  if (claim.Class()) {  // No default class applies to a claim that asks for none.
    const bool annotated = model::Has(claim.meta.annotations, model::kClassAnnotation);
    values["field"] = annotated ? model::kClassAnnotation : "storageClassName";
    values["annotation"] = annotated ? "that annotation" : "";
    return ClaimFault(ns, name, "ClassEmpty", values);
  }
  const auto is_default = [](const auto& item) { return item.value->IsDefault(); };
  return classes.complete && std::ranges::none_of(classes.items, is_default)
             ? ClaimFault(ns, name, "NoDefaultClass", values)
             : ClaimFault(ns, name, "ClassUnnamed", values);
}

// What keeps the claim from the volume that is meant for it, if there is one.
std::optional<Edge> VolumeFault(RootInput& input, const Stall& from, const PersistentVolumeClaim& claim) {
  const auto& [ns, name] = std::tie(claim.meta.ns, claim.meta.name);
  const auto* volume = diagnosis::NearestVolume(input.view(), claim);
  if (volume == nullptr) return std::nullopt;
  auto finding = diagnosis::Misfit(claim, *volume);
  const bool fits = finding.subcause == diagnosis::Subcause::kNone;
  if (fits && from.finding.subcause != diagnosis::SubcauseNamed("VolumeOnOtherNode")) return std::nullopt;
  if (fits) finding = from.finding;
  const auto* phrase = fits ? finding.SubcausePhrase() : &finding.phrases.at(1);
  if (phrase == nullptr) return std::nullopt;                      // Only its annotations are known so far.
  const auto why = diagnosis::TextOf(*phrase, finding).substr(2);  // Without its semicolon.
  auto edge = ClaimFault(ns, name, "NoVolumeFits", {{"why", why}});
  if (finding.subcause != diagnosis::SubcauseNamed("VolumeTaken")) {
    auto advice = diagnosis::Advise(finding, {.ns = ns});
    edge.links.back().subcause = diagnosis::PublicName(finding.subcause);
    edge.fix = std::move(advice.fix);
    edge.next = std::move(advice.next);
    return edge;
  }
  const auto state = diagnosis::TakenText(claim, *volume, /*foreign_names=*/true);
  const bool foreign = volume->claim_ns != ns;
  if (volume->IsReleased() && !foreign) {
    return Extended({}, "VolumeReleased", {"PersistentVolume", "", volume->meta.name},
                    {{"state", state}, {"claim", name}, {"claim-namespace", ns}});
  }
  auto held = ClaimFault(ns, name, "VolumeHeld",
                         {{"volume", volume->meta.name}, {"state", state}, {"named", claim.volume}});
  if (foreign) held.links.back().tenant_message = edge.links.back().message;
  if (volume->phase != "Bound") held.fix = diagnosis::Advise(finding, {.ns = ns}).fix;
  return held;
}

// Whether a provisioner has taken the claim up, and no more than a passing failure has come of that.
bool IsAtWork(RootInput& input, const PersistentVolumeClaim& claim, const state::EventFact* attempt,
              const state::EventFact* failure) {
  if (attempt == nullptr && failure == nullptr) return false;
  const WallTime began = claim.meta.created.value_or((attempt != nullptr ? attempt : failure)->first);
  if (input.HasCome(std::max(began, attempt != nullptr ? attempt->first : failure->first) +
                    kLongestProvisioning))
    return false;
  if (failure == nullptr) return true;
  if (failure->kind == FactKind::kClaimTimedOut)
    return failure->count <= kPassingFailures || !input.HasCome(began + kPatienceWithTimeouts);
  // An attempt that fails again does so at once.
  return failure->count <= kPassingFailures && attempt != nullptr && attempt->last > failure->last &&
         input.HasCome(attempt->last + kProvisionerPatience);
}

// What is wrong with a claim that is not bound. Empty if it may only be waiting for its Pod, or for a moment.
std::optional<Edge> UnboundFault(RootInput& input, const Stall& from, const PersistentVolumeClaim& claim) {
  const auto& ns = claim.meta.ns;
  const auto& name = claim.meta.name;
  diagnosis::Evidence events{input.view().EventsOf("PersistentVolumeClaim", ns, name, claim.meta.uid)};
  std::erase_if(events.facts, [&](const state::EventFact& fact) {
    // A claim that had no class gets the default one as soon as there is one.
    const bool outdated =
        Contains(fact.text(), "no storage class is set") && !claim.Class().value_or("").empty();
    return outdated || fact.last < claim.meta.created;
  });
  const auto* failure = diagnosis::ProvisionersError(events, name);
  const auto* attempt = events.Newest({FactKind::kClaimProvisioning});
  if (failure != nullptr && failure->kind == FactKind::kClaimBusy) {
    if (attempt == nullptr) attempt = failure;
    failure = nullptr;
  }
  const bool patience_over =
      from.overdue || (claim.meta.created && input.HasCome(*claim.meta.created + kProvisionerPatience));
  if (!claim.volume.empty()) {
    if (!patience_over) return std::nullopt;
    const auto why = failure != nullptr
                         ? diagnosis::ErrorSummary(failure->text())
                         : fmt::format("it is {} and names PersistentVolume {}", claim.phase, claim.volume);
    return ClaimFault(ns, name, "VolumeUnusable", {{"why", why}, {"volume", claim.volume}});
  }
  const auto wanted = claim.Class().value_or("");
  if (wanted.empty())
    return failure != nullptr || patience_over ? std::optional(WithoutClass(input, claim)) : std::nullopt;

  const auto storage = input.view().Get<StorageClass>("", wanted);
  const bool told_missing =
      failure != nullptr && Contains(failure->text(), fmt::format("\"{}\" not found", wanted));
  if (!storage && (told_missing || (storage.absent() && patience_over)))
    return ClaimFault(
        ns, name, "StorageClassMissing",
        {{"class", wanted}, {"near", diagnosis::CloseName<StorageClass>(input.view(), "", wanted)}});
  const auto provisioner =
      storage ? "provisioner " + storage->provisioner : "the provisioner of StorageClass " + wanted;
  const auto* success = events.Newest({FactKind::kClaimBound});
  if (success != nullptr && (failure == nullptr || success->last >= failure->last)) return std::nullopt;
  if (storage ? storage->provisioner == kNoProvisioner
              : failure != nullptr && Contains(failure->text(), kNoProvisioner)) {
    if (failure == nullptr && (!patience_over || from.finding.subject != name)) return std::nullopt;
    return ClaimFault(ns, name, "NoProvisioner", {{"class", wanted}});
  }
  if (IsAtWork(input, claim, attempt, told_missing ? nullptr : failure)) return std::nullopt;
  if (failure != nullptr && !told_missing) {
    return ClaimFault(ns, name, "ProvisionerFails",
                      {{"error", diagnosis::ErrorSummary(failure->text())}, {"provisioner", provisioner}});
  }
  if (!patience_over) return std::nullopt;
  if (attempt != nullptr) {
    return ClaimFault(ns, name, "ProvisionerSlow",
                      {{"provisioner", provisioner}, {"duration", FormatDuration(kLongestProvisioning)}});
  }
  const bool asked = events.Newest({FactKind::kClaimWaiting}) != nullptr ||
                     model::Has(claim.meta.annotations, model::kSelectedNodeAnnotation) ||
                     (storage && storage->binding_mode != "WaitForFirstConsumer");
  if (!asked) return std::nullopt;
  return ClaimFault(ns, name, "ProvisionerSilent", {{"provisioner", provisioner}});
}

void FollowHeldClaim(RootInput& input, const Stall& from, Edges& edges) {
  const auto& claims = from.footprint.claims;
  const bool unscheduled = from.footprint.node.empty();
  for (const auto& name : claims) {
    const auto claim = input.view().Get<PersistentVolumeClaim>(from.ns, name);
    const bool is_it =
        claims.size() == 1 ||
        (claim && (unscheduled ? std::ranges::count(claim->access_modes, "ReadWriteOncePod") > 0
                               : claim->volume == from.finding.subject));
    if (!is_it) continue;
    input.KnowsPods(from.ns);
    std::string holder;
    const auto& by_claim = input.Index<Occupant>(from.ns, [&](auto& index) {
      for (const auto& it : input.OccupantsIn(from.ns)) {
        for (const auto& its : it.example->claims) index.Add(state::KeyOf(its), it);
      }
    });
    const auto users = by_claim.Under(state::KeyOf(name));
    const auto other = std::ranges::find_if(users, [&](const Occupant* it) {
      return it->example->pod != from.footprint.pod &&
             (unscheduled || it->example->node != from.footprint.node);
    });
    const Occupant* occupant = other != users.end() ? *other : nullptr;
    if (from.finding.subcause == diagnosis::SubcauseNamed("VolumeInUse")) {
      holder = "Pod " + from.finding.facts.detail;
    } else if (occupant != nullptr) {
      holder = PodText(*occupant);
    } else {
      return;
    }
    const bool rollout = occupant != nullptr && occupant->workload == from.workload &&
                         occupant->example->owner != from.footprint.owner;
    const diagnosis::Placeholders values{
        {"holder", holder}, {"user", unscheduled ? "Pod" : "node"}, {"workload", TitleOf(from.workload)}};
    return edges.list.push_back(rollout ? ClaimFault(from.ns, name, "ClaimHeldInRollout", values)
                                        : ClaimFault(from.ns, name, "ClaimHeld", values));
  }
}

}  // namespace

void FollowClaims(RootInput& input, const Stall& from, Edges& edges) {
  const auto& finding = from.finding;
  if (finding.cause == Cause::kVolumeMultiAttach) return FollowHeldClaim(input, from, edges);
  if (finding.cause != Cause::kUnboundClaim) return;
  for (const auto& name : from.footprint.claims) {
    const auto claim = input.view().Get<PersistentVolumeClaim>(from.ns, name);
    if (claim) {
      if (!claim->IsUnbound()) continue;
      auto fault = VolumeFault(input, from, *claim.value);
      if (!fault) fault = UnboundFault(input, from, *claim.value);
      if (fault)
        edges.list.insert(name == finding.subject ? edges.list.begin() : edges.list.end(), *std::move(fault));
    } else if (finding.subcause == diagnosis::SubcauseNamed("ClaimNotFound") &&
               finding.facts.detail == name) {
      edges.list.push_back(
          ClaimFault(from.ns, name, "ClaimMissing",
                     {{"near", diagnosis::CloseName<PersistentVolumeClaim>(input.view(), from.ns, name)}}));
    } else if (!claim.absent()) {
      edges.CannotSee(model::Kind::kPersistentVolumeClaim, from.ns);
    }
  }
}

}  // namespace podstall::roots
