#pragma once

#include "config/config.h"
#include "controller/inbox.h"
#include "controller/instruments.h"
#include "kube/client.h"

namespace podstall::controller {

// The informers, and how far each can be relied on. Their threads decode objects and push them to the
// inbox. All but LastContact is for the controller's thread.
class Feeds {
 public:
  Feeds(kube::Client& client, const config::Config& config, Inbox& inbox, Instruments& instruments);
  // Close the inbox first.
  ~Feeds();

  void Start();

  // Takes in news of one feed, and tells `tracker` what follows from it.
  void Handle(const FeedNews& news, engine::Engine& engine, WallTime now);

  // Whether the tracker's picture is whole enough to decide by: Pods are current, and the evidence
  // is too, or is refused, or has had its time to catch up.
  [[nodiscard]] bool CanDecide(WallTime now) const;

  // When the Pod watch that has been quiet longest last heard from the server; the epoch if never.
  [[nodiscard]] WallTime LastContact() const;

 private:
  class Feed;

  void Add(engine::Scope scope, kube::Resource resource);
  [[nodiscard]] engine::Sight Sight() const;

  kube::Client& client_;
  Inbox& inbox_;
  Instruments& instruments_;
  std::vector<std::unique_ptr<Feed>> feeds_;
  WallTime pods_current_since_;
  bool events_started_ = false;
};

}  // namespace podstall::controller
