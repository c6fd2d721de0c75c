#pragma once

#include <span>
#include <stop_token>

#include "controller/writer.h"
#include "healing/failed_init.h"
#include "watch/selection.h"

namespace podstall::healing {

// Where the decisions are kept.
struct RecordName {
  std::string ns, name;

  [[nodiscard]] watch::Selection Selection() const {
    return {model::Kind::kConfigMap, ns, "", "metadata.name=" + name};
  }
};

enum class Replacement : uint8_t {
  kEvicted,
  kNeedless,  // The Pod is gone, or its owner does not check out. Do not ask again.
  kFailed,    // Worth another try later.
};

// What healing does to the cluster. Calls block, and log their failures.
class Cluster {
 public:
  virtual ~Cluster() = default;

  // Writes those of `wanted` that the record lacks and has room for, and gives them back. Empty if the
  // record could not be read or written, or changed in between.
  virtual std::optional<std::vector<Decision>> Record(std::span<const Decision> wanted,
                                                      const std::stop_token& stop) = 0;

  // Evicts the Pod with this UID, if the owner that it names has that UID and selects it.
  virtual Replacement Replace(const FailedInit& failure, const std::stop_token& stop) = 0;

  // The Events. The first is about the Pod, and the second about its owner, since the Pod is gone.
  virtual void AnnounceDecision(const FailedInit& failure) = 0;
  virtual void AnnounceReplacement(const FailedInit& failure) = 0;
};

// The real one. `client` and `writer` must outlive its use.
[[nodiscard]] std::unique_ptr<Cluster> ConnectCluster(kube::Client& client, controller::Writer& writer,
                                                      RecordName record);

}  // namespace podstall::healing
