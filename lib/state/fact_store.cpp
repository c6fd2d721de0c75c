#include "state/fact_store.h"

#include "base/fairness.h"

namespace podstall::state {
namespace {

// A generated name is at most 58 characters of its prefix, and 5 random ones.
constexpr size_t kMaxPrefix = 58;
constexpr size_t kRandomSuffix = 5;

std::array<Key, 2> JobKeys(std::string_view ns, const model::Reference& pod) {
  if (pod.kind != "Pod" || pod.name.size() < kRandomSuffix + 2) return {};
  const auto prefix = std::string_view{pod.name}.substr(0, pod.name.size() - kRandomSuffix);
  const auto before_index = prefix.find_last_not_of("0123456789", prefix.size() - 2);
  return {KeyOf(ns, prefix), KeyOf(ns, prefix.substr(0, before_index + 1))};
}

size_t HeapBytes(const std::string& text) {
  constexpr size_t kInline = 15;
  constexpr size_t kAllocatorOverhead = 24;
  return text.capacity() > kInline ? text.capacity() + kAllocatorOverhead : 0;
}

}  // namespace

size_t FactStore::BytesOf(const Bundle& bundle) {
  if (bundle.facts.empty()) return 0;
  // The table is between a third full and full.
  size_t bytes = 3 * (sizeof(Key) + sizeof(Bundle)) + bundle.facts.capacity() * sizeof(EventFact);
  for (const auto& fact : bundle.facts)
    bytes +=
        HeapBytes(fact.container) + HeapBytes(fact.subject) + HeapBytes(fact.message.For(Audience::kStore));
  return bytes;
}

bool FactStore::Add(Key key, const model::Event& event) {
  auto fact = ToFact(event);
  if (!fact) return false;
  auto& bundle = bundles_[key];
  if (bundle.facts.empty()) {
    bundle.ns = KeyOf(event.Namespace());
    bundle.jobs = JobKeys(event.Namespace(), event.about);
  }
  bytes_ -= BytesOf(bundle);
  AddFact(bundle.facts, *std::move(fact));
  bundle.facts.shrink_to_fit();
  bundle.touched = ++additions_;
  bytes_ += BytesOf(bundle);
  if (bytes_ > max_bytes_) Evict();
  return true;
}

std::span<const EventFact> FactStore::Of(Key key) const {
  const auto bundle = bundles_.find(key);
  return bundle == bundles_.end() ? std::span<const EventFact>{} : bundle->second.facts;
}

void FactStore::Forget(Key key, std::optional<FactKind> kind) {
  const auto bundle = bundles_.find(key);
  if (bundle == bundles_.end()) return;
  bytes_ -= BytesOf(bundle->second);
  std::erase_if(bundle->second.facts, [&](const EventFact& fact) { return !kind || fact.kind == *kind; });
  bytes_ += BytesOf(bundle->second);
  if (bundle->second.facts.empty()) bundles_.erase(bundle);
}

std::vector<Key> FactStore::PodsNamedAfter(std::string_view ns, std::string_view job) const {
  const Key wanted = KeyOf(ns, (std::string(job) + "-").substr(0, kMaxPrefix));
  std::vector<Key> pods;
  for (const auto& [key, bundle] : bundles_) {
    if (bundle.jobs[0] == wanted || bundle.jobs[1] == wanted) pods.push_back(key);
  }
  return pods;
}

// Frees a quarter at a time, so that sorting costs little for each addition.
void FactStore::Evict() {
  struct Candidate {
    Key key, ns;
    uint64_t touched;
    size_t depth;
    Need need;
  };
  std::vector<Candidate> order;
  order.reserve(bundles_.size());
  for (const auto& [key, bundle] : bundles_)
    order.push_back(
        {key, bundle.ns, bundle.touched, BytesOf(bundle), is_needed_(key) ? Need::kNeeded : Need::kSpare});
  std::ranges::sort(order, std::ranges::greater{}, &Candidate::touched);
  SortForEviction(order, /*reserved=*/max_bytes_ / 4);
  for (; bytes_ > max_bytes_ / 4 * 3; order.pop_back())
    bytes_ -= BytesOf(bundles_.extract(order.back().key).mapped());
}

}  // namespace podstall::state
