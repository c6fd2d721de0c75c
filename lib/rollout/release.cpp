#include "rollout/release.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"

namespace podstall::rollout {

using model::Kind;

bool RollsOut(Kind kind) { return kind == Kind::kPod || TraitsOf(kind).rollout_status != nullptr; }

std::vector<Kind> RollingKinds() {
  std::vector<Kind> kinds;
  for (const auto& row : model::WorkloadKinds()) {
    if (RollsOut(row.kind)) kinds.push_back(row.kind);
  }
  kinds.push_back(Kind::kPod);
  return kinds;
}

std::string RollingKindsText() {
  std::vector<std::string> names;
  for (const Kind kind : RollingKinds()) names.emplace_back(Name(kind));
  return Join(std::vector(names.begin(), names.end() - 1), ", ") + " or " + names.back();
}

model::ObjectRef RefOf(const model::Object& object) {
  const auto& meta = MetaOf(object);
  return {KindOf(object), meta.ns, meta.name, meta.uid};
}

snapshot::Target TargetOf(const model::ObjectRef& object) {
  return {std::string(Name(object.kind)), object.name};
}

bool SameName(const model::ObjectRef& a, const model::ObjectRef& b) {
  return a.kind == b.kind && a.ns == b.ns && a.name == b.name;
}

bool IsDeployed(const model::Object& object) {
  const auto& meta = MetaOf(object);
  const auto* owner = meta.Controller();
  if (!RollsOut(KindOf(object))) return false;
  if (owner == nullptr) return true;
  if (owner->kind != "CronJob") return KindOf(object) != Kind::kPod;
  // The schedule appends the minutes since 1970. `kubectl create job --from` sets the same owner.
  static const RE2 kScheduled(R"((.*)-\d{8})");
  std::string stem;
  return !RE2::FullMatch(meta.name, kScheduled, &stem) || stem != owner->name;
}

bool Matches(const model::Selector& selector, const model::Object& object) {
  auto labels = MetaOf(object).labels;
  if (const auto* workload = std::get_if<model::Workload>(&object)) {
    for (const auto& label : workload->template_meta.labels) {
      if (!model::Has(labels, label.first)) labels.push_back(label);
    }
  }
  return selector.Matches(labels);
}

bool IsHook(const model::Meta& meta) { return model::Has(meta.annotations, model::kHelmHookAnnotation); }

bool IsTestHook(const model::Meta& meta) {
  static const RE2 kOnlyTests(R"((\s*test(-success|-failure)?\s*,?)+)");
  return RE2::FullMatch(std::string(model::Get(meta.annotations, model::kHelmHookAnnotation)), kOnlyTests);
}

std::vector<model::Object> TakeRollingObjects(model::Snapshot snapshot) {
  std::vector<model::Object> objects;
  for (auto& workload : snapshot.workloads) {
    if (RollsOut(workload.kind)) objects.emplace_back(std::move(workload));
  }
  for (auto& pod : snapshot.pods) objects.emplace_back(std::move(pod));
  return objects;
}

}  // namespace podstall::rollout
