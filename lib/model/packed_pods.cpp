#include "model/packed_pods.h"

#include "model/decode.h"

namespace podstall::model {
namespace {

// A larger Pod may have a list that is too long to unpack.
constexpr size_t kMostPackedBytes = size_t{32} << 10;

bool IsHealthy(const Pod& pod) {
  const auto troubled = [](const ContainerStatus& status) { return status.restarts > 0 || status.waiting; };
  const auto is_podstalls = [](const auto& entry) { return entry.first.starts_with(kAnnotationPrefix); };
  return (pod.IsReady() || pod.status.phase == "Succeeded") && !pod.spec.node.empty() && !pod.meta.deleted &&
         std::ranges::none_of(pod.status.init_containers, troubled) &&
         std::ranges::none_of(pod.status.containers, troubled) &&
         std::ranges::none_of(pod.meta.annotations, is_podstalls);
}

// Pack leaves out the details, and an empty string in a list.
bool PacksWhole(const Pod& pod) { return !pod.details && std::ranges::count(pod.meta.finalizers, "") == 0; }

}  // namespace

PodTag PackedPods::Tag(size_t index) const {
  const auto& [whole, packed] = entries_[index];
  if (whole) return PodTag::Of(*whole);
  const auto label = packed->bytes.label();
  return {packed->family->ns, label.substr(0, packed->name_size), label.substr(packed->name_size),
          packed->family->owners, /*packed=*/true};
}

void PackedPods::Set(size_t index, Pod pod) {
  auto& entry = index == size() ? entries_.emplace_back() : entries_[index];
  const auto bytes = IsHealthy(pod) && PacksWhole(pod) ? Pack(pod) : std::string_view{};
  if (bytes.empty() || bytes.size() > kMostPackedBytes) {
    entry = {.whole = std::make_shared<const Pod>(std::move(pod))};
    return;
  }
  const auto& meta = pod.meta;
  if (!last_family_ || last_family_->ns != meta.ns || last_family_->owners != meta.owners)
    last_family_ = std::make_shared<const Family>(Family{meta.ns, meta.owners});
  entry = {.packed = std::make_shared<const Packed>(
               Packed{last_family_, Delta(meta.name + meta.uid, bytes, base_), meta.name.size()})};
}

void PackedPods::EraseWhole(const std::function<bool(const Pod&)>& unwanted) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.whole && unwanted(*entry.whole); });
}

std::vector<Pod> PackedPods::Unpack() && {
  std::vector<Pod> pods;
  pods.reserve(size());
  for (auto& entry : entries_) {
    pods.push_back(entry.whole ? *entry.whole : Unpacked(entry));
    entry = {};
  }
  entries_.clear();
  return pods;
}

Pod PackedPods::Unpacked(const Entry& entry) { return model::Unpack(entry.packed->bytes.Bytes(), {}); }

}  // namespace podstall::model
