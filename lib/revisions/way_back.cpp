#include "revisions/way_back.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "model/manager.h"
#include "model/workload_kinds.h"

namespace podstall::revisions {
namespace {

using model::Manager;

// Helm records a revision, runs its hooks, and only then changes the workloads.
constexpr Duration kLongestHooks = 30min;

// An annotation, label or variable that is there to restart the Pods when their configuration changes.
bool IsChecksum(const Change& change) {
  static const LazyRE2 kChecksum{
      R"((?i)^metadata\.\w+\[.*(?:checksum|hash[^a-z]|sha256|sha1|md5|digest|reloade[dr])|)"
      R"(\.env\[(?:STAKATER_|\w*(?:checksum|config_hash)))"};
  static const LazyRE2 kOfCode{R"((?i)commit|git|build)"};
  return RE2::PartialMatch(change.field, *kChecksum) && !RE2::PartialMatch(change.field, *kOfCode);
}

// For a tool that keeps the cluster as its source says.
WayBack AtTheSource(const Manager& manager) {
  const bool argo = manager.tool == Manager::Tool::kArgo;
  const auto pause =
      argo ? fmt::format("argocd app set {}{}{} --sync-policy none", manager.ns,
                         manager.ns.empty() ? "" : "/", manager.name)
           : fmt::format("flux suspend {} {} -n {}", absl::AsciiStrToLower(std::string(manager.KindName())),
                         manager.name, manager.ns);
  return {.sentence = fmt::format("Or revert the change in the source of {}.", manager.Text()),
          .caveat = fmt::format("Revert the change in the source of {}. A rollback in the cluster would not "
                                "last, unless you first run: {}",
                                manager.Text(), pause)};
}

WayBack ByReverting(const std::string& source) {
  return {
      .sentence = fmt::format("Or revert the change in {}.", source),
      .caveat = fmt::format("Revert the change in {}. A rollback in the cluster would not last.", source)};
}

// Empty unless something would write the template again after a rollback of the workload.
std::optional<WayBack> AgainstRewriting(const model::Meta& meta, const model::Owners& owners) {
  const auto* top = meta.Controller();
  const auto manager = top == nullptr ? ManagerOf(meta) : ManagerOf(meta, owners);
  if (manager && manager->tool != Manager::Tool::kHelm) return AtTheSource(*manager);
  if (top != nullptr) {
    for (const auto* owner : owners.Above(meta.ns, meta.owners)) top = owner->controller ? owner : top;
    return ByReverting(Printable(top->kind + " " + top->name) +
                       (manager ? ", which is part of " + manager->Text() : ""));
  }
  // `helm template` leaves the label, and no release.
  if (!manager && model::Get(meta.labels, "app.kubernetes.io/managed-by") == "Helm")
    return ByReverting("its Helm chart or values");
  return std::nullopt;
}

// The revision of a release that a rollback needs.
struct HelmTarget {
  std::optional<int64_t> revision;  // Empty if it cannot be told.
  bool bypassed = false;            // The workload was changed without Helm.
  std::optional<int64_t> unproven;  // The newest that was passed over, since no Pod has started under it.
};

// The metadata of the Secrets in which Helm records a release, by revision.
using HelmRevisions = std::map<int64_t, const model::Meta*>;

HelmRevisions RevisionsOf(const Manager& release, const model::SnapshotIndex& seen) {
  const auto prefix = fmt::format("sh.helm.release.v1.{}.v", release.name);
  HelmRevisions revisions;
  for (const auto* object : seen.OthersNamed(release.ns, prefix)) {
    const auto* secret = std::get_if<model::Secret>(object);
    if (secret == nullptr) continue;
    const auto number = ParseNumber<int64_t>(std::string_view{secret->meta.name}.substr(prefix.size()));
    if (number && secret->meta.created) revisions[*number] = &secret->meta;
  }
  return revisions;
}

HelmTarget FindHelmTarget(HelmRevisions earlier, const Rollback& rollback, MaybeTime replaced) {
  std::erase_if(earlier, [&](const auto& revision) { return revision.second->created > replaced; });
  if (earlier.empty()) return {};
  const WallTime last = *earlier.rbegin()->second->created;
  if (*replaced - last > (last <= rollback.created ? 1s : kLongestHooks)) return {.bypassed = true};
  // A revision that changed only a ConfigMap or a Secret restarted no Pod, so its success proves nothing.
  std::optional<int64_t> unproven;
  for (auto revision = std::next(earlier.rbegin()); revision != earlier.rend(); ++revision) {
    const auto& [number, meta] = *revision;
    if (!OneOf(model::Get(meta->labels, "status"), {"deployed", "superseded"})) continue;
    if (meta->created <= rollback.proven) return {.revision = number, .unproven = unproven};
    if (!unproven) unproven = number;
  }
  return {.revision = unproven, .unproven = unproven};  // Helm has dropped the proven one, or none is known.
}

std::string Caveat(const HelmTarget& target) {
  if (!target.unproven) return "";
  const auto untried = fmt::format("No Pod is known to have started under revision {}", *target.unproven);
  if (target.revision == target.unproven) return untried + ", so check its ConfigMaps and Secrets too.";
  return untried + ", whose ConfigMaps and Secrets may be at fault. This takes its changes back too.";
}

WayBack ByHelm(const Manager& release, const HelmTarget& target, MaybeTime replaced) {
  const auto name = ShellQuote(release.name);
  const auto ns = ShellQuote(release.ns);
  if (const auto revision = target.revision) {
    return {{fmt::format("helm rollback {} {} -n {}", name, *revision, ns)},
            fmt::format("Or roll Helm release {} back to its revision {}.", name, *revision),
            Caveat(target)};
  }
  return {
      {fmt::format("helm history {} -n {}", name, ns), fmt::format("helm rollback {} -n {}", name, ns)},
      fmt::format("Or roll Helm release {} back.", name),
      fmt::format("This goes back one revision of the release. If that one failed too, add the number of the "
                  "last that worked{}.",
                  replaced ? " before " + FormatTime(*replaced) : "")};
}

// Only Argo Rollouts numbers the ReplicaSets of a custom kind, so no other has revisions to go back to.
std::string PluginCommand(std::string_view verb, const Rollback& rollback) {
  return fmt::format("kubectl argo rollouts {} {} -n {}", verb, ShellQuote(rollback.workload.name),
                     ShellQuote(rollback.workload.ns));
}

WayBack ByKubectl(const Rollback& rollback, int64_t revision, bool configuration_changed) {
  const auto& [kind, ns, name, uid] = rollback.workload;
  const auto target = fmt::format(
      "{} -n {}", ShellQuote(absl::AsciiStrToLower(std::string(Name(kind))) + "/" + name), ShellQuote(ns));
  WayBack way{.sentence = fmt::format("Or go back to revision {}.", revision)};
  if (!IsCustom(kind)) {
    if (rollback.object != nullptr && rollback.object->paused)
      way.commands.push_back("kubectl rollout resume " + target);
    way.commands.push_back(fmt::format("kubectl rollout undo {} --to-revision={}", target, revision));
  } else {
    way.commands.push_back(fmt::format("{} --to-revision={}", PluginCommand("undo", rollback), revision));
  }
  if (configuration_changed) {
    way.caveat =
        "A checksum changed too. Restore the ConfigMap or Secret behind it first, since this does not.";
    way.sentence =
        fmt::format("Or restore the ConfigMap or Secret that changed, and go back to revision {}.", revision);
  }
  return way;
}

WayBack ForGood(const Rollout& rollout, const Rollback& rollback, const model::SnapshotIndex& seen) {
  const auto& changes = rollout.changes;
  const auto* object = rollback.object;
  if (auto way = object == nullptr ? std::nullopt : AgainstRewriting(object->meta, seen.owners()))
    return *way;
  const auto release = object == nullptr ? std::nullopt : ManagerOf(object->meta);
  const auto recorded = release ? RevisionsOf(*release, seen) : HelmRevisions{};
  const auto target = FindHelmTarget(recorded, rollback, rollout.replaced);
  const auto checksums = static_cast<size_t>(std::ranges::count_if(changes, IsChecksum));
  WayBack way;
  if (release && !target.bypassed) {
    way = ByHelm(*release, target, rollout.replaced);
  } else if (checksums < changes.size()) {
    way = ByKubectl(rollback, rollout.from, checksums > 0);
  } else {
    return {.sentence = "Or restore the ConfigMap or Secret that changed with this rollout.",
            .caveat =
                "Only a checksum changed, so the real change is in a ConfigMap or Secret. Apply its earlier "
                "version. Undoing the rollout would only hide the fault until the next Pod starts."};
  }
  // A StatefulSet waits for a Pod to be Ready before it replaces it, and OnDelete never replaces one.
  const bool stays = TraitsOf(rollback.workload.kind).ordinals ||
                     (object != nullptr && object->update_strategy == "OnDelete");
  if (stays && rollback.pod != nullptr && !rollback.pod->meta.name.starts_with('-')) {
    way.commands.push_back(fmt::format("kubectl delete pod {} -n {}", ShellQuote(rollback.pod->meta.name),
                                       ShellQuote(rollback.workload.ns)));
  }
  const bool pending =
      !recorded.empty() && model::Get(recorded.rbegin()->second->labels, "status").starts_with("pending-");
  return pending ? WhileHelmRuns(way.commands) : way;
}

}  // namespace

WayBack FindWayBack(const Rollout& rollout, const Rollback& rollback, const model::SnapshotIndex& seen) {
  if (rollout.changes.empty()) return {};
  auto way = ForGood(rollout, rollback, seen);
  // An abort changes only the status, so no manager undoes it.
  if (IsCustom(rollback.workload.kind) && rollout.health == Health::kServing && !rollback.withdrawn)
    way.commands.insert(way.commands.begin(), PluginCommand("abort", rollback));
  return way;
}

WayBack WhileHelmRuns(const std::vector<std::string>& afterwards) {
  if (afterwards.empty())
    return {.caveat = "Run nothing now: Helm is still running, and rolls back by itself."};
  return {.sentence = "Do not roll back before Helm has ended.",
          .caveat =
              "Run nothing now: Helm is still running, and would take a rollback for its success. Once it "
              "has ended without rolling back, run: " +
              Join(afterwards, "; ")};
}

}  // namespace podstall::revisions
