#pragma once

#include "kube/client.h"
#include "wait/release.h"

namespace podstall::wait {

// What Helm has stored about the newest revision of a release. Only this tells whose a hook is, since Helm
// puts no mark on one.
class HelmRecord {
 public:
  // `driver` is the value of HELM_DRIVER.
  HelmRecord(std::string ns, std::string release, const std::string& driver);

  // Keeps what it had if the record is gone or cannot be read.
  void Refresh(kube::Client& client, const std::stop_token& stop);

  // Whether the last Refresh got its answer, which may be that there is no such release.
  [[nodiscard]] bool is_known() const { return known_; }
  // An upgrade is under way, and has the same manifest as the revision before it.
  [[nodiscard]] bool is_repeating() const { return repeating_; }
  [[nodiscard]] const std::vector<Deployable>& workloads() const { return workloads_; }
  [[nodiscard]] const std::vector<Deployable>& hooks() const { return hooks_; }
  // Whether this is one of its hooks, or an operator has made it for one of its objects.
  [[nodiscard]] bool Brings(const Deployable& workload) const;

 private:
  kube::Resource records_;
  bool known_ = false, repeating_ = false;
  std::string uid_;
  std::vector<Deployable> workloads_, hooks_;
};

}  // namespace podstall::wait
