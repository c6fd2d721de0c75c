#pragma once

#include "diagnosis/vocabulary.h"
#include "state/cluster_view.h"

namespace podstall::diagnosis {

using state::EventFact;
using state::FactKind;

// What Events told about one Pod or owner.
struct Evidence {
  std::vector<EventFact> facts;
  bool has_events = false;  // Events can be read, so the lack of one means something.

  // The newest fact that passes `test`, or null. Of equally new ones, the furthest along in FactKind.
  [[nodiscard]] const EventFact* NewestIf(auto test) const {
    const EventFact* newest = nullptr;
    for (const auto& fact : facts) {
      if (!test(fact)) continue;
      if (newest == nullptr || std::pair(fact.last, fact.kind) > std::pair(newest->last, newest->kind))
        newest = &fact;
    }
    return newest;
  }
  // The newest of one of these kinds; about `container`, unless that is empty.
  [[nodiscard]] const EventFact* Newest(std::initializer_list<FactKind> kinds,
                                        std::string_view container = {}) const;
};

// The Pod's own Events and, while it has no node, those of its claims.
[[nodiscard]] Evidence EvidenceOf(const model::Pod& pod, const state::ClusterView& view);

}  // namespace podstall::diagnosis
