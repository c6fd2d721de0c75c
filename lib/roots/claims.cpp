#include <re2/re2.h>

#include "base/near_miss.h"
#include "base/text.h"
#include "diagnosis/causes.h"
#include "roots/edges.h"

namespace podstall::roots {
namespace {

using diagnosis::Cause;
using model::PersistentVolumeClaim;
using model::StorageClass;
using state::FactKind;

// A provisioner that works has answered by then, or has said that it is at it.
constexpr Duration kProvisionerPatience = 1min;
// A file system or a restored snapshot can take many minutes, during which each call of the driver times out.
constexpr Duration kLongestProvisioning = 1h;
constexpr Duration kPatienceWithTimeouts = 5min;
constexpr int kPassingFailures = 2;

Edge ClaimFault(const std::string& ns, const std::string& claim, const char* cause, std::string message,
                std::string fix) {
  return {.links = {{"PersistentVolumeClaim", ns, claim, cause, std::move(message)}},
          .fix = std::move(fix),
          .next = {Kubectl(ns, {"describe", "pvc/" + claim})}};
}

Edge MissingClaim(Scene& scene, const std::string& ns, const std::string& name) {
  const auto near = NearMiss(name, scene.view().List<PersistentVolumeClaim>(ns).Names());
  auto edge =
      ClaimFault(ns, name, kClaimMissing, fmt::format("Claim {} does not exist{}.", name, NearMissText(near)),
                 near ? fmt::format("Change the volume's claimName from {} to {}.", name, *near)
                      : fmt::format("Create claim {}, or correct the volume's claimName.", name));
  edge.next = {Kubectl(ns, {"get", "pvc"})};
  return edge;
}

Edge WithoutClass(Scene& scene, const PersistentVolumeClaim& claim) {
  const auto classes = scene.view().List<StorageClass>("");
  const auto& name = claim.meta.name;
  constexpr size_t kMostListed = 4;
  const auto names = classes.Names();
  const auto choice =
      names.empty() || names.size() > kMostListed ? "" : fmt::format(" ({})", Join(names, ", "));
  const bool no_default = classes.complete && std::ranges::none_of(classes.items, [](const auto& item) {
                            return item.value->IsDefault();
                          });
  const bool annotated = model::Has(claim.meta.annotations, model::kClassAnnotation);
  // No default class applies to a claim that asks for none.
  auto edge =
      claim.Class()
          ? ClaimFault(
                claim.meta.ns, name, kNoStorageClass,
                fmt::format(
                    R"(Claim {} sets {} to "", which asks for a volume without a class, and no free one fits it.)",
                    name, annotated ? model::kClassAnnotation : "storageClassName"),
                fmt::format("Create a PersistentVolume without a class for it, or create claim {} anew with "
                            "a storageClassName{}{}.",
                            name, choice, annotated ? " and without that annotation" : ""))
          : ClaimFault(
                claim.meta.ns, name, kNoStorageClass,
                fmt::format("Claim {} names no StorageClass{}, and no free volume fits it.", name,
                            no_default ? ", the cluster has no default class" : ""),
                fmt::format(
                    "Create claim {} anew with a storageClassName{}, {}or create a PersistentVolume for it.",
                    name, choice, no_default ? "make one class the default, " : ""));
  edge.next.push_back(Kubectl("", {"get", "storageclasses"}));
  return edge;
}

Edge MissingClass(Scene& scene, const PersistentVolumeClaim& claim, const std::string& wanted) {
  const auto near = NearMiss(wanted, scene.view().List<StorageClass>("").Names());
  const auto& name = claim.meta.name;
  auto edge = ClaimFault(claim.meta.ns, name, kStorageClassMissing,
                         fmt::format("Claim {} asks for StorageClass {}, which does not exist{}.", name,
                                     wanted, NearMissText(near)),
                         fmt::format("{} A claim's class cannot be changed: correct it where the claim comes "
                                     "from, then delete claim {}.",
                                     near ? fmt::format("Use StorageClass {}.", *near)
                                          : fmt::format("Create StorageClass {}, or use another.", wanted),
                                     name));
  edge.next.insert(edge.next.begin(), Kubectl("", {"get", "storageclasses"}));
  return edge;
}

// Whether a provisioner has taken the claim up, and no more than a passing failure has come of that.
bool IsAtWork(Scene& scene, const PersistentVolumeClaim& claim, const state::EventFact* attempt,
              const state::EventFact* failure) {
  static const RE2 kUnfinished(
      R"((?i)code = (?:DeadlineExceeded|Aborted)|context deadline exceeded|timed out waiting|is (?:already |still )?in progress)");
  if (attempt == nullptr && failure == nullptr) return false;
  const WallTime began = claim.meta.created.value_or((attempt != nullptr ? attempt : failure)->first);
  if (scene.HasCome(std::max(began, attempt != nullptr ? attempt->first : failure->first) +
                    kLongestProvisioning))
    return false;
  if (failure == nullptr) return true;
  if (RE2::PartialMatch(failure->text, kUnfinished))
    return failure->count <= kPassingFailures || !scene.HasCome(began + kPatienceWithTimeouts);
  // An attempt that fails again does so at once.
  return failure->count <= kPassingFailures && attempt != nullptr && attempt->last > failure->last &&
         scene.HasCome(attempt->last + kProvisionerPatience);
}

// What is wrong with a claim that is not bound. Empty if it may only be waiting for its Pod, or for a moment.
std::optional<Edge> UnboundFault(Scene& scene, const Stall& from, const PersistentVolumeClaim& claim) {
  const auto& ns = claim.meta.ns;
  const auto& name = claim.meta.name;
  const diagnosis::Evidence events{scene.view().EventsOf("PersistentVolumeClaim", ns, name, claim.meta.uid)};
  const auto* failure = events.NewestIf([&](const auto& fact) {
    // A claim that had no class gets the default one as soon as there is one.
    const bool outdated =
        Contains(fact.text, "no storage class is set") && !claim.Class().value_or("").empty();
    return fact.kind == FactKind::kClaimFailed && fact.last >= claim.meta.created && !outdated;
  });
  const bool patience_over =
      from.overdue || (claim.meta.created && scene.HasCome(*claim.meta.created + kProvisionerPatience));
  const auto failed = [&](const std::string& why, std::string fix) {
    return ClaimFault(ns, name, kProvisioningFailed, fmt::format("Claim {} gets no volume: {}.", name, why),
                      std::move(fix));
  };
  if (!claim.volume.empty()) {
    if (!patience_over) return std::nullopt;
    return failed(
        failure != nullptr ? diagnosis::Gist(failure->text)
                           : fmt::format("it is {} and names PersistentVolume {}", claim.phase, claim.volume),
        fmt::format(
            "See that PersistentVolume {} exists, is free, and has the claim's class, size and access mode.",
            claim.volume));
  }
  const auto wanted = claim.Class().value_or("");
  if (wanted.empty())
    return failure != nullptr || patience_over ? std::optional(WithoutClass(scene, claim)) : std::nullopt;

  const auto storage = scene.view().Get<StorageClass>("", wanted);
  const bool told_missing =
      failure != nullptr && Contains(failure->text, fmt::format("\"{}\" not found", wanted));
  if (!storage && (told_missing || (storage.absent() && patience_over)))
    return MissingClass(scene, claim, wanted);
  const auto provisioner =
      storage ? "provisioner " + storage->provisioner : "the provisioner of StorageClass " + wanted;
  const auto newest = [&](FactKind kind) {
    return events.NewestIf(
        [&](const auto& fact) { return fact.kind == kind && fact.last >= claim.meta.created; });
  };
  const auto *attempt = newest(FactKind::kClaimProvisioning), *success = newest(FactKind::kClaimBound);
  if (success != nullptr && (failure == nullptr || success->last >= failure->last)) return std::nullopt;
  if (IsAtWork(scene, claim, attempt, told_missing ? nullptr : failure)) return std::nullopt;
  if (failure != nullptr && !told_missing) {
    return failed(diagnosis::Gist(failure->text),
                  fmt::format("Mend what {} reports. It then tries again by itself.", provisioner));
  }
  if (!patience_over) return std::nullopt;
  if (storage && storage->provisioner == "kubernetes.io/no-provisioner") {
    if (from.finding.subject != name) return std::nullopt;
    return failed(
        fmt::format("StorageClass {} creates none, and no free one fits", wanted),
        fmt::format("Create a PersistentVolume of class {} with the claim's size and access mode.", wanted));
  }
  if (attempt != nullptr) {
    return failed(fmt::format("{} has been at work on it for more than {}", provisioner,
                              FormatDuration(kLongestProvisioning)),
                  fmt::format("Read the log of {} for what it waits on.", provisioner));
  }
  const bool asked = events.Newest({FactKind::kClaimWaiting}) != nullptr ||
                     model::Has(claim.meta.annotations, model::kSelectedNodeAnnotation) ||
                     (storage && storage->binding_mode != "WaitForFirstConsumer");
  if (!asked) return std::nullopt;
  return failed(provisioner + " has not answered",
                fmt::format("See that {} is installed and running.", provisioner));
}

void FollowHeldClaim(Scene& scene, const Stall& from, Edges& edges) {
  static const RE2 kUsers(R"(used by pod\(s\) ([a-z0-9][a-z0-9.-]*[a-z0-9]))");
  const auto& claims = from.footprint.claims;
  const bool unscheduled = from.footprint.node.empty();
  for (const auto& name : claims) {
    const auto claim = scene.view().Get<PersistentVolumeClaim>(from.ns, name);
    const bool is_it =
        claims.size() == 1 ||
        (claim && (unscheduled ? std::ranges::count(claim->access_modes, "ReadWriteOncePod") > 0
                               : claim->volume == from.finding.subject));
    if (!is_it) continue;
    scene.KnowsPods(from.ns);
    std::string holder;
    const Occupant* occupant = nullptr;
    for (const auto& it : scene.Occupants()) {
      const bool other =
          it.example->pod != from.footprint.pod && (unscheduled || it.example->node != from.footprint.node);
      if (occupant == nullptr && other && *it.ns == from.ns &&
          std::ranges::count(it.example->claims, name) > 0)
        occupant = &it;
    }
    if (RE2::PartialMatch(from.finding.message, kUsers, &holder)) {
      holder = "Pod " + holder;
    } else if (occupant != nullptr) {
      holder = PodText(*occupant);
    } else {
      return;
    }
    const bool rollout = occupant != nullptr && occupant->workload == from.workload &&
                         occupant->example->owner != from.footprint.owner;
    edges.list.push_back(ClaimFault(
        from.ns, name, kHeldByOtherPod,
        fmt::format("Claim {} is held by {}{}, and only one {} can use it at a time.", name, holder,
                    rollout ? " of the previous revision" : "", unscheduled ? "Pod" : "node"),
        rollout ? fmt::format("Set the strategy of {} {} to Recreate, so that the old Pod goes first.",
                              from.workload.kind, from.workload.name)
                : fmt::format("Stop {}, or give each Pod a claim of its own.", holder)));
    return;
  }
}

}  // namespace

void FollowClaims(Scene& scene, const Stall& from, Edges& edges) {
  const auto& finding = from.finding;
  if (finding.cause == Cause::kVolumeMultiAttach) return FollowHeldClaim(scene, from, edges);
  if (finding.cause != Cause::kUnboundClaim) return;
  for (const auto& name : from.footprint.claims) {
    const auto claim = scene.view().Get<PersistentVolumeClaim>(from.ns, name);
    if (claim) {
      auto fault = claim->IsUnbound() ? UnboundFault(scene, from, *claim.value) : std::nullopt;
      if (fault) edges.list.push_back(*std::move(fault));
    } else if (Contains(finding.message, fmt::format("persistentvolumeclaim \"{}\" not found", name))) {
      // The scheduler has other words for the claim of an ephemeral volume, which is not the user's to
      // create.
      edges.list.push_back(MissingClaim(scene, from.ns, name));
    } else if (!claim.absent()) {
      edges.CannotSee(model::Kind::kPersistentVolumeClaim, from.ns);
    }
  }
}

}  // namespace podstall::roots
