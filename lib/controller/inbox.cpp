#include "controller/inbox.h"

namespace podstall::controller {
namespace {

constexpr size_t kCapacity = 32;
// Waking a thread costs more than handling a Pod, so the taker lets a batch gather for a moment.
constexpr Duration kGather = 5ms;

}  // namespace

void Inbox::Push(Message message) {
  std::optional<Message> spent;  // Freed once the lock is released.
  std::unique_lock lock(mutex_);
  emptied_.wait(lock, [&] { return closed_ || queue_.size() < kCapacity; });
  if (closed_) return;
  queue_.push_back(std::move(message));
  if (!spent_.empty()) {
    spent = std::move(spent_.back());
    spent_.pop_back();
  }
  if (queue_.size() == 1 || queue_.size() >= kCapacity) filled_.notify_one();
}

void Inbox::Post(Task task) {
  const std::lock_guard lock(mutex_);
  if (closed_) return;
  queue_.emplace_back(std::move(task));
  has_task_ = true;
  filled_.notify_one();
}

bool Inbox::Take(std::vector<Message>& batch, Duration timeout) {
  std::unique_lock lock(mutex_);
  batch.swap(spent_);
  batch.clear();
  if (timeout > 0s && filled_.wait_for(lock, timeout, [&] { return closed_ || !queue_.empty(); })) {
    filled_.wait_for(lock, kGather, [&] { return closed_ || has_task_ || queue_.size() >= kCapacity; });
  }
  if (closed_) return false;
  batch.swap(queue_);
  has_task_ = false;
  emptied_.notify_all();
  return true;
}

void Inbox::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  queue_.clear();
  filled_.notify_all();
  emptied_.notify_all();
}

size_t Inbox::size() const {
  const std::lock_guard lock(mutex_);
  return queue_.size();
}

}  // namespace podstall::controller
