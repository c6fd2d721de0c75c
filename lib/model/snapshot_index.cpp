#include "model/snapshot_index.h"

#include <algorithm>

namespace podstall::model {
namespace {

template <class Record>
std::vector<const Record*> RecordsAt(const std::vector<size_t>& places, const std::vector<Record>& records) {
  std::vector<const Record*> found;
  found.reserve(places.size());
  for (const size_t place : places) found.push_back(&records[place]);
  return found;
}

// For a Meta or a PodTag.
void FileUnderOwners(const auto& meta, const auto& file) {
  for (const auto& owner : meta.owners) file(meta.ns, owner.name);
}

}  // namespace

SnapshotIndex::SnapshotIndex(const Snapshot& snapshot)
    : snapshot_(snapshot),
      owners_(snapshot.workloads, snapshot.others),
      pods_by_owner_(snapshot.pods.size(),
                     [&](size_t i, const auto& file) { FileUnderOwners(snapshot.pods.Tag(i), file); }),
      pods_by_uid_(snapshot.pods.size(),
                   [&](size_t i, const auto& file) { file("", snapshot.pods.Tag(i).uid); }),
      workloads_by_owner_(
          snapshot.workloads.size(),
          [&](size_t i, const auto& file) { FileUnderOwners(snapshot.workloads[i].meta, file); }),
      others_by_owner_(
          snapshot.others.size(),
          [&](size_t i, const auto& file) { FileUnderOwners(MetaOf(snapshot.others[i]), file); }),
      others_(snapshot.others.size(),
              [&](size_t i, const auto& file) {
                file(MetaOf(snapshot.others[i]).ns, MetaOf(snapshot.others[i]).name);
              }),
      events_(snapshot.events.size(),
              [&](size_t i, const auto& file) {
                file(snapshot.events[i].Namespace(), snapshot.events[i].about.name);
              }),
      namespaces_(snapshot.namespaces.size(),
                  [&](size_t i, const auto& file) { file("", snapshot.namespaces[i].meta.name); }) {}

std::vector<SharedPod> SnapshotIndex::PodsUnder(std::string_view ns, std::string_view owner) const {
  std::vector<SharedPod> pods;
  for (const size_t place : pods_by_owner_.Find(ns, owner)) pods.push_back(snapshot_.pods.Share(place));
  return pods;
}

std::vector<const Workload*> SnapshotIndex::WorkloadsUnder(std::string_view ns,
                                                           std::string_view owner) const {
  return RecordsAt(workloads_by_owner_.Find(ns, owner), snapshot_.workloads);
}

std::vector<const Object*> SnapshotIndex::OthersUnder(std::string_view ns, std::string_view owner) const {
  return RecordsAt(others_by_owner_.Find(ns, owner), snapshot_.others);
}

std::vector<const Object*> SnapshotIndex::OthersNamed(std::string_view ns, std::string_view prefix) const {
  return RecordsAt(others_.Find(ns, prefix, NameTable::Match::kPrefix), snapshot_.others);
}

std::vector<const Event*> SnapshotIndex::EventsAbout(std::string_view ns, std::string_view prefix) const {
  return RecordsAt(events_.Find(ns, prefix, NameTable::Match::kPrefix), snapshot_.events);
}

SharedPod SnapshotIndex::PodWithUid(std::string_view uid) const {
  const auto places = pods_by_uid_.Find("", uid);
  return places.empty() ? nullptr : snapshot_.pods.Share(places.front());
}

const Namespace* SnapshotIndex::FindNamespace(std::string_view name) const {
  const auto places = namespaces_.Find("", name);
  return places.empty() ? nullptr : &snapshot_.namespaces[places.front()];
}

}  // namespace podstall::model
