#pragma once

#include "ui/live_source.h"
#include "ui/server.h"

namespace podstall::ui {

// The page of a controller. The references must outlive it.
class LivePage {
 public:
  LivePage(controller::Controller& controller, kube::Client& client, const config::Config& config,
           LiveSource::Options source, ServerOptions server)
      : source_(controller, client, config, std::move(source)),
        server_(source_, std::move(server), std::bind_front(&LiveSource::MissingNamespace, &source_)) {}
  // The server waits for its requests, and those may wait for a controller that has stopped.
  ~LivePage() { source_.Close(); }

  [[nodiscard]] controller::Subscriber* subscriber() { return &source_; }
  [[nodiscard]] std::string Url() const { return server_.Url(); }

 private:
  LiveSource source_;
  Server server_;
};

}  // namespace podstall::ui
