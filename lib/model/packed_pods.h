#pragma once

#include <functional>
#include <span>

#include "base/delta.h"
#include "model/pod.h"

namespace podstall::model {

// What can be told of a Pod without unpacking it.
struct PodTag {
  std::string_view ns, name, uid;
  std::span<const Owner> owners;
  bool packed = false;

  [[nodiscard]] static PodTag Of(const Pod& pod) {
    return {pod.meta.ns, pod.meta.name, pod.meta.uid, pod.meta.owners};
  }
};

// A list of Pods in which the healthy ones take a twentieth of the memory. Those have a node, and are Ready
// or have completed, with no restart, waiting container, deletion or annotation of podstall's. Nothing is
// lost.
class PackedPods {
 public:
  [[nodiscard]] size_t size() const { return entries_.size(); }
  // Valid until that Pod is replaced or erased.
  [[nodiscard]] PodTag Tag(size_t index) const;
  // Gives `visit` a Pod that was packed as a temporary, and any other as a reference into the list.
  void Visit(size_t index, auto&& visit) const {
    const auto& entry = entries_[index];
    if (entry.whole) {
      visit(*entry.whole);
    } else {
      visit(Unpacked(entry));
    }
  }

  // `index` may be size(), to add one.
  void Set(size_t index, Pod pod);
  void Add(const PackedPods& other, size_t index) { entries_.push_back(other.entries_[index]); }
  // Asks only about those that are not packed.
  void EraseWhole(const std::function<bool(const Pod&)>& unwanted);
  [[nodiscard]] std::vector<Pod> Unpack() &&;

 private:
  struct Family {
    std::string ns;
    std::vector<Owner> owners;
  };
  struct Packed {
    std::shared_ptr<const Family> family;
    Delta bytes;  // Its label is the name and then the UID.
    size_t name_size = 0;
  };
  struct Entry {  // One of the two.
    std::shared_ptr<const Pod> whole;
    std::shared_ptr<const Packed> packed;
  };

  [[nodiscard]] static Pod Unpacked(const Entry& entry);

  std::vector<Entry> entries_;
  // Lists come in order of name, so siblings follow each other.
  std::shared_ptr<const Family> last_family_;
  Delta::Base base_;
};

// Makes the Pods of a visit outlive it: one that was unpacked for the visit is kept here.
class HeldPods {
 public:
  const Pod* Hold(const Pod& pod) { return &pod; }
  const Pod* Hold(Pod&& pod) { return held_.emplace_back(std::make_shared<const Pod>(std::move(pod))).get(); }

 private:
  std::vector<std::shared_ptr<const Pod>> held_;
};

}  // namespace podstall::model
