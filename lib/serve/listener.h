#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace podstall::serve {

// Valid during the handler's call.
struct IncomingRequest {
  std::string_view body;
  std::string_view content_type;
  std::string_view path;
  // By name; empty if there is none. A parameter of the query comes decoded.
  std::function<std::string_view(const char*)> header, parameter;
};

struct Response {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

struct Route {
  std::string method;  // A route for GET answers HEAD too.
  std::string path;    // Matched exactly, without the query. Empty for every path that no other route has.
  // Called from many threads at once. If it throws, the answer is 500.
  std::function<Response(const IncomingRequest&)> handler;
  // At most this many requests are handled or being sent at once, and the rest get 503. 0 stands for half
  // of max_connections. Set it low where answers are large, to bound memory.
  int max_concurrent = 0;
};

struct ListenerOptions {
  std::string address;  // As ParseAddress reads it.

  // PEM files. If set, the listener speaks TLS only, and takes up a changed pair with the next connection.
  // A pair that does not load leaves the last good one in use.
  std::string cert_file;
  std::string key_file;

  // An AdmissionReview holds two objects, each of at most 3 MiB. Larger bodies get 413.
  size_t max_body_bytes = size_t{8} << 20;
  // At this many connections, a new one displaces the one that has waited longest for its client.
  int max_connections = 256;
  // Above the 90 s for which Go's clients keep an idle connection, so that they close it first.
  std::chrono::seconds idle_timeout = 120s;
};

// An HTTP server with a thread for each connection, so that neither a slow client nor a slow handler
// delays another request. Unknown paths get 404, and other methods 405.
class Listener {
 public:
  // Serves from now on. Throws Error if the address cannot be bound or the certificate does not load.
  Listener(ListenerOptions options, std::vector<Route> routes);
  // Closes every connection and waits for the handlers that are running, so unblock those first.
  ~Listener();

  // As bound: "127.0.0.1:41873", "[::]:8080".
  [[nodiscard]] const std::string& address() const;
  [[nodiscard]] uint16_t port() const;

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace podstall::serve
