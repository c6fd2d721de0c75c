#include "engine/fact_store.h"

namespace podstall::engine {
namespace {

using diagnosis::EventFact;

// A generated name is at most 58 characters of its prefix, and 5 random ones.
constexpr size_t kMaxPrefix = 58;
constexpr size_t kRandomSuffix = 5;

std::array<Key, 2> JobKeys(const model::Reference& pod) {
  if (pod.kind != "Pod" || pod.name.size() < kRandomSuffix + 2) return {};
  const auto prefix = std::string_view{pod.name}.substr(0, pod.name.size() - kRandomSuffix);
  const auto before_index = prefix.find_last_not_of("0123456789", prefix.size() - 2);
  return {KeyOf(pod.ns, prefix), KeyOf(pod.ns, prefix.substr(0, before_index + 1))};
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
    bytes += HeapBytes(fact.container) + HeapBytes(fact.subject) + HeapBytes(fact.text);
  return bytes;
}

Key FactStore::Add(const model::Reference& about, EventFact fact) {
  const Key key =
      about.kind == "PersistentVolumeClaim" ? ClaimKey(about.ns, about.name) : ObjectKey(about.ns, about.uid);
  auto& bundle = bundles_[key];
  if (bundle.facts.empty()) bundle.jobs = JobKeys(about);
  bytes_ -= BytesOf(bundle);
  AddFact(bundle.facts, std::move(fact));
  bundle.facts.shrink_to_fit();
  bundle.touched = ++additions_;
  bytes_ += BytesOf(bundle);
  if (bytes_ > max_bytes_) Evict();
  return key;
}

void FactStore::AppendTo(std::vector<EventFact>& facts, Key key) const {
  if (const auto bundle = bundles_.find(key); bundle != bundles_.end()) {
    facts.insert(facts.end(), bundle->second.facts.begin(), bundle->second.facts.end());
  }
}

void FactStore::Forget(Key key, std::optional<diagnosis::FactKind> kind) {
  const auto bundle = bundles_.find(key);
  if (bundle == bundles_.end()) return;
  bytes_ -= BytesOf(bundle->second);
  std::erase_if(bundle->second.facts, [&](const EventFact& fact) { return !kind || fact.kind == *kind; });
  bytes_ += BytesOf(bundle->second);
  if (bundle->second.facts.empty()) bundles_.erase(bundle);
}

std::vector<std::vector<EventFact>> FactStore::OfJobPods(std::string_view ns, std::string_view job) const {
  const Key wanted = KeyOf(ns, (std::string(job) + "-").substr(0, kMaxPrefix));
  std::vector<std::vector<EventFact>> pods;
  for (const auto& [key, bundle] : bundles_) {
    if (bundle.jobs[0] == wanted || bundle.jobs[1] == wanted) pods.push_back(bundle.facts);
  }
  return pods;
}

// Frees a quarter at a time, so that sorting costs little for each addition.
void FactStore::Evict() {
  std::vector<std::tuple<bool, uint64_t, Key>> order;
  order.reserve(bundles_.size());
  for (const auto& [key, bundle] : bundles_) order.emplace_back(is_needed_(key), bundle.touched, key);
  std::ranges::sort(order);
  for (const auto& [needed, touched, key] : order) {
    if (bytes_ <= max_bytes_ / 4 * 3) break;
    bytes_ -= BytesOf(bundles_.extract(key).mapped());
  }
}

}  // namespace podstall::engine
