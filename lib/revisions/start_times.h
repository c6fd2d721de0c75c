#pragma once

#include "revisions/profile.h"

namespace podstall::revisions {

// The step times of one workload's newest Pods, by revision. A Pod takes 20 bytes, and 4 for each init
// container. Adding a Pod again only fills in the steps that it has passed since.
class StartTimes {
 public:
  // A usual time is the median of this many of the newest Pods that passed the step.
  static constexpr size_t kUsualPods = 9;

  struct Bounds {
    size_t revisions = 3;
    size_t pods = kUsualPods;  // Of each revision.
  };

  // Returns true if this is the first that it hears of the Pod having got through every step. The steps in
  // `held` teach nothing.
  bool Add(const model::Pod& pod, const diagnosis::Evidence& evidence, Bounds bounds,
           std::span<const Step> held = {});
  // Times a Pod that it has again, now that its Events are known.
  void Revise(const model::Pod& pod, const diagnosis::Evidence& evidence);
  // Gives a revision that it knows the number that kubectl shows. 0 changes nothing.
  void Number(std::string_view revision, int64_t number);
  // Takes over the Pods of `other`, which turned out to be of this workload.
  void Merge(const StartTimes& other);

  // The usual time of these steps together. Empty if no Pod has passed them all.
  [[nodiscard]] std::optional<Duration> Usual(std::span<const Step> steps) const;
  // The revision whose Pods began last comes first.
  [[nodiscard]] std::vector<Profile> Profiles() const;
  [[nodiscard]] bool empty() const { return revisions_.empty(); }

 private:
  struct Row {
    uint32_t created = 0;  // In Unix seconds.
    uint32_t pod : 31 = 0;
    bool complete : 1 = false;
    uint32_t to_ready : 30 = 0;  // In seconds.
    bool timed : 1 = false;      // `to_ready` is known.
    bool unexplained : 1 = false;

    [[nodiscard]] std::pair<uint32_t, uint32_t> Order() const { return {created, uint32_t{pod}}; }
  };
  struct RevisionTimes {
    std::string name;
    std::vector<std::string> inits;
    std::vector<Row> rows;          // The newest first; never empty.
    std::vector<uint16_t> seconds;  // Of each step of each row.
    uint32_t first_created = UINT32_MAX;
    uint32_t number = 0;

    [[nodiscard]] size_t width() const { return 2 * inits.size() + 4; }
    [[nodiscard]] std::optional<size_t> ColumnOf(const Step& step) const;
    // The index of a Pod's row, which is made if need be. Empty if the Pod is too old to be kept.
    std::optional<size_t> Place(Row row, size_t most);
    // Sets what `profile`, which has its steps, tells beyond them.
    void AddRest(Profile& profile) const;
  };

  // Null if the revision is too old to be kept.
  RevisionTimes* Place(std::string_view name, std::span<const std::string> inits, uint32_t created,
                       size_t most);
  std::pair<RevisionTimes*, size_t> Place(const model::Pod& pod, Bounds bounds);

  std::vector<RevisionTimes> revisions_;
};

// Of `profiles`, the revision that `newer` took over from: the one with the newest Pod among those that began
// earlier and have a Pod that got through. Null if there is none.
[[nodiscard]] const Profile* Predecessor(std::span<const Profile> profiles, const Profile& newer);

}  // namespace podstall::revisions
