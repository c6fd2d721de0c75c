#include "engine/deadline_queue.h"

namespace podstall::engine {

void DeadlineQueue::WakeFollowers(Key topic) {
  for (auto pair = followers_.lower_bound({topic, 0}); pair != followers_.end() && pair->first == topic;
       ++pair) {
    Wake(pair->second);
  }
}

bool DeadlineQueue::HasFollowers(Key topic) const {
  const auto pair = followers_.lower_bound({topic, 0});
  return pair != followers_.end() && pair->first == topic;
}

void DeadlineQueue::Schedule(Key object, MaybeTime deadline) {
  auto& plan = plans_[object];
  if (plan.deadline == deadline) return;
  if (plan.deadline) deadlines_.erase({*plan.deadline, object});
  plan.deadline = deadline;
  if (deadline) deadlines_.insert({*deadline, object});
}

void DeadlineQueue::Follow(Key object, std::vector<Key> topics) {
  auto& plan = plans_[object];
  if (plan.topics == topics) return;
  for (const Key topic : plan.topics) followers_.erase({topic, object});
  plan.topics = std::move(topics);
  for (const Key topic : plan.topics) followers_.insert({topic, object});
}

void DeadlineQueue::Remove(Key object) {
  Schedule(object, std::nullopt);
  Follow(object, {});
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
