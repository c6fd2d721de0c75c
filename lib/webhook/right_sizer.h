#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "controller/subscriber.h"
#include "healing/cluster.h"

namespace podstall::webhook {

struct Options {
  std::string listen, cert_file, key_file;
  healing::RecordName record;  // Pods in its namespace, which is podstall's own, are never changed.
  bool dry_run = false;
};

// The webhook and its healing, with their own listener and watches. Every replica answers
// reviews, and leaves Pods unchanged until it is configured and has seen the LimitRanges and the
// record. Only the leader heals. Only Pods that the controller watches are changed, because no others could
// be healed. Safe from any thread.
class RightSizer : public controller::Subscriber {
 public:
  // Serves from now on. Throws Error if the address or the certificate is unusable. `client` must
  // outlive the result, and `writer` the healing thread.
  [[nodiscard]] static std::shared_ptr<RightSizer> Start(kube::Client& client, controller::Writer& writer,
                                                         Options options);

  // Heals whenever `leads` says so, until the thread ends, which must be before this object does.
  // Call it once.
  [[nodiscard]] virtual std::jthread StartHealing(std::function<bool()> leads) = 0;
};

}  // namespace podstall::webhook
