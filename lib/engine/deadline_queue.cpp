#include "engine/deadline_queue.h"

namespace podstall::engine {

void DeadlineQueue::WakeDependents(Key dependency) {
  for (auto pair = dependents_.lower_bound({dependency, 0});
       pair != dependents_.end() && pair->first == dependency; ++pair) {
    Wake(pair->second);
  }
}

bool DeadlineQueue::HasDependents(Key dependency) const {
  const auto pair = dependents_.lower_bound({dependency, 0});
  return pair != dependents_.end() && pair->first == dependency;
}

void DeadlineQueue::Schedule(Key object, MaybeTime deadline) {
  auto& plan = plans_[object];
  if (plan.deadline == deadline) return;
  if (plan.deadline) deadlines_.erase({*plan.deadline, object});
  plan.deadline = deadline;
  if (deadline) deadlines_.insert({*deadline, object});
}

void DeadlineQueue::DependOn(Key object, std::vector<Key> dependencies) {
  auto& plan = plans_[object];
  if (plan.dependencies == dependencies) return;
  for (const Key dependency : plan.dependencies) dependents_.erase({dependency, object});
  plan.dependencies = std::move(dependencies);
  for (const Key dependency : plan.dependencies) dependents_.insert({dependency, object});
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
