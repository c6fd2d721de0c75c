#include "engine/deadline_queue.h"

#include <algorithm>
#include <utility>

namespace podstall::engine {

bool DeadlineQueue::DependsOnItself(Key object) const {
  const auto plan = plans_.find(object);
  return plan != plans_.end() && plan->second.depends_on_itself;
}

void DeadlineQueue::WakeDependents(Key dependency) {
  if (DependsOnItself(dependency)) Wake(dependency);
  if (const auto found = dependents_.find(dependency); found != dependents_.end())
    woken_.insert(found->second.begin(), found->second.end());
}

bool DeadlineQueue::HasDependents(Key dependency) const {
  return DependsOnItself(dependency) || dependents_.contains(dependency);
}

void DeadlineQueue::Schedule(Key object, MaybeTime deadline) {
  const WallTime next = deadline.value_or(WallTime::max());
  const WallTime former = std::exchange(plans_[object].deadline, next);
  if (former == next) return;
  if (former != WallTime::max()) deadlines_.erase({former, object});
  if (next != WallTime::max()) deadlines_.insert({next, object});
}

void DeadlineQueue::DependOn(Key object, std::vector<Key> dependencies) {
  auto& plan = plans_[object];
  plan.depends_on_itself = std::erase(dependencies, object) > 0;
  std::ranges::sort(dependencies);
  dependencies.erase(std::unique(dependencies.begin(), dependencies.end()), dependencies.end());
  if (std::ranges::equal(plan.dependencies, dependencies)) return;
  for (const Key old : plan.dependencies) {
    if (std::ranges::binary_search(dependencies, old)) continue;
    const auto others = dependents_.find(old);
    others->second.erase(object);
    if (others->second.empty()) dependents_.erase(others);
  }
  for (const Key dependency : dependencies) {
    if (!std::ranges::binary_search(plan.dependencies, dependency)) dependents_[dependency].insert(object);
  }
  plan.dependencies = {dependencies.begin(), dependencies.end()};
}

void DeadlineQueue::Remove(Key object) {
  Schedule(object, std::nullopt);
  DependOn(object, {});
  plans_.erase(object);
  woken_.erase(object);
}

MaybeTime DeadlineQueue::Next() const {
  if (!woken_.empty()) return WallTime::min();
  return deadlines_.empty() ? std::nullopt : MaybeTime{deadlines_.begin()->first};
}

std::vector<Key> DeadlineQueue::Overdue(WallTime now, size_t most) const {
  std::vector<Key> objects;
  for (const auto& [deadline, object] : deadlines_) {
    if (deadline > now || objects.size() == most) break;
    objects.push_back(object);
  }
  return objects;
}

std::optional<Key> DeadlineQueue::Take(WallTime now) {
  const bool overdue = !deadlines_.empty() && deadlines_.begin()->first <= now;
  if (!overdue && woken_.empty()) return std::nullopt;
  const Key object = overdue ? deadlines_.begin()->second : *woken_.begin();
  if (overdue) Schedule(object, std::nullopt);
  woken_.erase(object);
  return object;
}

}  // namespace podstall::engine
