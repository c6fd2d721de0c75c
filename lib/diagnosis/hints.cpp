#include "diagnosis/hints.h"

#include "base/near_miss.h"
#include "base/text.h"
#include "diagnosis/causes.h"
#include "model/revision.h"
#include "model/workload_kinds.h"
#include "state/shorten.h"

namespace podstall::diagnosis {
namespace {

constexpr size_t kMaxHintedName = 253;
// What Finish allows a message, less the room for a hint.
constexpr size_t kMaxBeforeHint = 640;

// Empty also if the object has been created since.
template <class Record>
std::optional<std::string> CloseName(const state::ClusterView& view, std::string_view ns,
                                     std::string_view absent) {
  const auto names = view.List<Record>(ns).Names();
  return std::ranges::count(names, absent) > 0 ? std::nullopt : NearMiss(absent, names);
}

std::optional<std::string> CloseKey(const state::ClusterView& view, std::string_view ns,
                                    const Finding& finding) {
  const auto name = finding.subject.substr(finding.subject.find('/') + 1);
  std::vector<std::string> keys;
  if (finding.subject.starts_with("secret/")) {
    if (const auto secret = view.Get<model::Secret>(ns, name)) keys = secret->keys.names;
  } else if (finding.subject.starts_with("configmap/")) {
    if (const auto map = view.Get<model::ConfigMap>(ns, name)) {
      for (const auto& [key, value] : map->data) keys.push_back(key);
    }
  }
  return std::ranges::count(keys, finding.key) > 0 ? std::nullopt : NearMiss(finding.key, keys);
}

// Puts the remark after `phrase`. `find` is called only if the message has that, so that a command reads no
// Secrets without need.
void Remark(Finding& finding, std::string_view phrase, fmt::format_string<std::string&> remark, auto find) {
  const auto at = finding.message.find(phrase);
  if (at == std::string::npos) return;
  if (const auto name = find()) {
    finding.near_miss = Printable(*name, kMaxHintedName);
    finding.message.insert(at + phrase.size(), fmt::format(remark, finding.near_miss));
  }
}

void Append(Finding& finding, std::string_view text) {
  if (finding.message.ends_with('.')) finding.message.pop_back();
  finding.message = state::Shortened(finding.message, kMaxBeforeHint).append(text);
}

void AddPullSecretNearMiss(const PodInput& c, Finding& finding) {
  const auto* reported = c.evidence.Newest({FactKind::kPullSecretMissing});
  const auto& ns = c.pod.meta.ns;
  for (const auto& name : c.pod.spec.pull_secrets) {
    const bool missing = c.view.Get<model::Secret>(ns, name).absent() ||
                         (reported != nullptr && Contains(reported->subject, name));
    const auto close = missing ? CloseName<model::Secret>(c.view, ns, name) : std::nullopt;
    if (!close) continue;
    finding.near_miss = Printable(*close, kMaxHintedName);
    return Append(finding,
                  Contains(finding.message, "did not find pull secret " + name + ".")
                      ? fmt::format(" ({} exists).", finding.near_miss)
                      : fmt::format("; Secret {} does not exist ({} does).", name, finding.near_miss));
  }
}

// Unless it is Parallel, the controller creates and replaces a StatefulSet's Pods only while all of them are
// Ready (kubernetes/kubernetes#67250), so mending the template does nothing for a Pod that is stuck.
void AddOldRevision(const PodInput& c, Finding& finding) {
  const auto& meta = c.pod.meta;
  const auto* owner = meta.Controller();
  const auto revision = RevisionOf(meta).id;
  if (owner == nullptr || !model::TraitsOf(owner->kind).ordinals ||
      !owner->api_version.starts_with("apps/") || revision.empty() || meta.deleted || c.pod.IsFinished() ||
      finding.holder == Holder::kNode) {
    return;
  }
  const auto set = c.view.Get<model::Workload>(meta.ns, owner->name, model::TraitsOf(owner->kind).kind);
  if (!set || set->replaces_unready || set->update_revision.empty() || set->update_revision == revision)
    return;
  // Below the partition, a Pod comes back with the revision that it had.
  const int64_t ordinal = ParseNumber<int32_t>(meta.name.substr(meta.name.rfind('-') + 1)).value_or(0);
  if (ordinal - set->first_ordinal < set->partition) return;
  finding.old_revision = true;
  Append(finding,
         fmt::format(". The Pod {}, and its StatefulSet does not replace a Pod that is not Ready: delete it "
                     "to get the new template.",
                     kOldRevision));
}

}  // namespace

void AddNearMiss(const state::ClusterView& view, std::string_view ns, Finding& finding) {
  constexpr std::string_view kMissing = "which does not exist";
  const auto& subject = finding.subject;
  if (finding.cause == Cause::kMissingSecret) {
    Remark(finding, kMissing, " ({} does)", [&] { return CloseName<model::Secret>(view, ns, subject); });
  } else if (finding.cause == Cause::kMissingConfigMap) {
    Remark(finding, kMissing, " ({} does)", [&] { return CloseName<model::ConfigMap>(view, ns, subject); });
  } else if (finding.cause == Cause::kMissingKey) {
    Remark(finding, "has no such key", " (it has {})", [&] { return CloseKey(view, ns, finding); });
  } else if (finding.cause == Cause::kPodCreationRefused) {
    Remark(finding, fmt::format("serviceaccount \"{}\" not found", subject), " ({} exists)",
           [&] { return CloseName<model::ServiceAccount>(view, ns, subject); });
  }
  if (!finding.near_miss.empty()) finding = Finish(std::move(finding));
}

void AddHints(const PodInput& c, Finding& finding) {
  AddNearMiss(c.view, c.pod.meta.ns, finding);
  // Some registries answer "not found" to a client without credentials.
  if (finding.cause == Cause::kImageUnauthorized ||
      (finding.holder == Holder::kRegistry && c.evidence.Newest({FactKind::kPullSecretMissing}) != nullptr)) {
    AddPullSecretNearMiss(c, finding);
  }
  AddOldRevision(c, finding);
  if (finding.old_revision || !finding.near_miss.empty()) finding = Finish(std::move(finding));
}

}  // namespace podstall::diagnosis
