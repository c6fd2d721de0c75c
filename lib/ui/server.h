#pragma once

#include "serve/listener.h"
#include "ui/query.h"
#include "ui/source.h"

namespace podstall::history {
class ExitLog;
}

namespace podstall::ui {

struct HistoryFile {
  std::string path;  // Empty for none.
  // Why it is not complete. Null unless this process records in it.
  std::function<std::string()> problem;
  const history::ExitLog* exits = nullptr;  // Without a file, what this process has seen.
};

struct ServerOptions {
  std::string listen;
  std::vector<std::string> allowed_hosts;  // Besides loopback and the host in `listen`.
  std::string token_file;                  // Read for each request. Without it, the server makes up a token.
  std::string version;
  HistoryFile history;
  bool open = false;  // It asks for no token.
};

// Serves the page and its API, which only read.
class Server {
 public:
  // Gives a sentence for a namespace that does not exist.
  using MissingNamespace = std::function<std::optional<std::string>(const std::string&)>;

  // Throws Error if the address cannot be bound or the token is bad. `source` must outlive it.
  Server(Source& source, ServerOptions options, MissingNamespace missing_namespace = nullptr);

  // Where a browser opens the page, with the token if the server made it up.
  [[nodiscard]] std::string Url() const;

 private:
  // Gives the body of an answer in JSON, or throws Refusal.
  using Api = std::function<std::string(const Query&)>;

  [[nodiscard]] std::vector<serve::Route> Routes();
  [[nodiscard]] serve::Route Guarded(
      std::string path, std::function<serve::Response(const serve::IncomingRequest&)> answer) const;
  [[nodiscard]] serve::Route ApiRoute(const std::string& name, Api api) const;
  void RequireToken(const serve::IncomingRequest& request) const;
  void RequireLoaded();
  void RequireNamespace(const std::string& asked);
  // For a view of one object, which may be shown from outside the scope, or after it has gone.
  [[nodiscard]] serve::Route ObjectRoute(const std::string& name, Api api);

  Source& source_;
  const ServerOptions options_;
  const MissingNamespace missing_namespace_;
  const std::string own_token_;  // Empty if it is open or has a file.
  serve::Listener listener_;     // Last: its threads use the rest.
};

}  // namespace podstall::ui
