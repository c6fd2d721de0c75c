#include "serve/listener.h"

#include <microhttpd.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <algorithm>
#include <csignal>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "serve/certificate.h"
#include "serve/connection_limiter.h"
#include "serve/socket.h"

namespace podstall::serve {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* kTlsPriorities = "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1";
// How many bodies of the largest size may be held at once.
constexpr size_t kLargeBodies = 4;

// One request, from its headers until its answer is sent.
struct Exchange {
  const Route* route = nullptr;
  std::string body;
  size_t received = 0;
  std::optional<Response> refusal;  // Due once the rest of the body has been read and dropped.
};

Response Plain(int status, std::string_view text) {
  return {.status = status, .body = fmt::format("{}\n", text)};
}

Response Busy() { return Plain(503, "too many requests at once; try again"); }

std::string_view Header(MHD_Connection* connection, const char* name) {
  const char* value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
  return value != nullptr ? value : "";
}

std::string_view Parameter(MHD_Connection* connection, std::string_view name) {
  const char* value = nullptr;
  size_t size = 0;
  MHD_lookup_connection_value_n(connection, MHD_GET_ARGUMENT_KIND, name.data(), name.size(), &value, &size);
  return value != nullptr ? std::string_view(value, size) : "";
}

int SocketOf(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

// The library gets the body itself, and not a copy. Null if it is out of memory.
MHD_Response* HandOver(std::string text) {
  auto* const body = new std::string(std::move(text));
  const auto release = [](void* it) { delete static_cast<std::string*>(it); };
  auto* const answer =
      MHD_create_response_from_buffer_with_free_callback_cls(body->size(), body->data(), release, body);
  if (answer == nullptr) release(body);
  return answer;
}

MHD_Result Answer(MHD_Connection* connection, Response response, const std::string& allow = "") {
  MHD_Response* const answer = HandOver(std::move(response.body));
  if (answer == nullptr) return MHD_NO;
  MHD_add_response_header(answer, MHD_HTTP_HEADER_CONTENT_TYPE, response.content_type.c_str());
  for (const auto& [name, value] : response.headers)
    MHD_add_response_header(answer, name.c_str(), value.c_str());
  if (!allow.empty()) MHD_add_response_header(answer, MHD_HTTP_HEADER_ALLOW, allow.c_str());
  const MHD_Result result = MHD_queue_response(connection, static_cast<unsigned>(response.status), answer);
  MHD_destroy_response(answer);
  return result;
}

Response RunHandler(const Route& route, const IncomingRequest& request) {
  try {
    return route.handler(request);
  } catch (const std::exception& error) {
    spdlog::error("{} {} failed: {}", route.method, route.path, Printable(error.what()));
    return Plain(500, "internal error; see the log");
  }
}

}  // namespace

class Listener::Server {
 public:
  Server(ListenerOptions options, std::vector<Route> routes)
      : options_(std::move(options)),
        routes_(std::move(routes)),
        limiter_(static_cast<size_t>(options_.max_connections), kLargeBodies * options_.max_body_bytes,
                 [](int socket) { shutdown(socket, SHUT_RDWR); }) {
    if (!options_.cert_file.empty() || !options_.key_file.empty()) {
      first_pair_ = certificate_.emplace(options_.cert_file, options_.key_file).Current();
    }
    socket_ = Listen(options_.address);
    // Threads inherit the mask. Signals are for the program's own threads, whenever it starts them.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    daemon_.reset(StartDaemon());
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (!daemon_)
      throw Error(fmt::format("cannot serve on {}: libmicrohttpd did not start", socket_.address));
  }

  [[nodiscard]] const BoundSocket& socket() const { return socket_; }

 private:
  MHD_Daemon* StartDaemon() {
    const auto text = [](const char* value) { return const_cast<char*>(value); };
    std::vector<MHD_OptionItem> settings = {
        {MHD_OPTION_LISTEN_SOCKET, socket_.fd, nullptr},
        // ConnectionLimiter keeps the real limit. The rest is room for displaced connections that have yet to
        // close.
        {MHD_OPTION_CONNECTION_LIMIT, 2 * intptr_t{options_.max_connections}, nullptr},
        {MHD_OPTION_CONNECTION_TIMEOUT, options_.idle_timeout.count(), nullptr},
        {MHD_OPTION_NOTIFY_CONNECTION, reinterpret_cast<intptr_t>(&OnConnection), this},
        {MHD_OPTION_NOTIFY_COMPLETED, reinterpret_cast<intptr_t>(&OnCompleted), this},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    if (first_pair_) {
      flags |= MHD_USE_TLS;
      settings.push_back({MHD_OPTION_HTTPS_MEM_CERT, 0, text(first_pair_->cert_pem.c_str())});
      settings.push_back({MHD_OPTION_HTTPS_MEM_KEY, 0, text(first_pair_->key_pem.c_str())});
      settings.push_back({MHD_OPTION_HTTPS_PRIORITIES, 0, text(kTlsPriorities)});
    }
    settings.push_back({MHD_OPTION_END, 0, nullptr});
    return MHD_start_daemon(flags, 0, nullptr, nullptr, &OnRequest, this, MHD_OPTION_ARRAY, settings.data(),
                            MHD_OPTION_END);
  }

  // Comes before the connection's thread starts, and again before its socket is closed.
  static void OnConnection(void* self, MHD_Connection* connection, void** context,
                           MHD_ConnectionNotificationCode code) noexcept {
    using PairInUse = std::shared_ptr<const KeyPair>;
    auto& server = *static_cast<Server*>(self);
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
      server.limiter_.Closed(SocketOf(connection));
      delete static_cast<PairInUse*>(*context);
      return;
    }
    server.limiter_.Opened(SocketOf(connection), Clock::now());
    if (!server.certificate_) return;
    auto pair = std::make_unique<PairInUse>(server.certificate_->Current());
    void* const session =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
    gnutls_credentials_set(static_cast<gnutls_session_t>(session), GNUTLS_CRD_CERTIFICATE,
                           (*pair)->credentials.get());
    *context = pair.release();
  }

  // Comes once with the headers, then for each part of the body, then once more.
  static MHD_Result OnRequest(void* self, MHD_Connection* connection, const char* path, const char* method,
                              const char* /*version*/, const char* data, size_t* size,
                              void** context) noexcept {
    auto& server = *static_cast<Server*>(self);
    try {
      if (*context == nullptr) {
        *context = new Exchange;
        return server.OnHeaders(connection, method, path, *static_cast<Exchange*>(*context));
      }
      auto& exchange = *static_cast<Exchange*>(*context);
      if (*size == 0) return Answer(connection, server.Respond(connection, path, exchange));
      return server.OnBody(connection, {data, std::exchange(*size, 0)}, exchange);
    } catch (const std::exception&) {
      return MHD_NO;  // Out of memory. This closes the connection.
    }
  }

  static void OnCompleted(void* self, MHD_Connection* connection, void** context,
                          MHD_RequestTerminationCode /*why*/) noexcept {
    delete static_cast<Exchange*>(std::exchange(*context, nullptr));
    static_cast<Server*>(self)->limiter_.EndRequest(SocketOf(connection), Clock::now());
  }

  MHD_Result OnHeaders(MHD_Connection* connection, std::string_view method, std::string_view path,
                       Exchange& exchange) {
    if (std::ranges::count(routes_, path, &Route::path) == 0) path = "";
    std::vector<std::string> allowed;
    for (const Route& route : routes_) {
      if (route.path != path) continue;
      allowed.push_back(route.method);
      if (route.method == method || (route.method == "GET" && method == "HEAD")) exchange.route = &route;
    }
    if (allowed.empty()) return Answer(connection, Plain(404, "not found"));
    if (exchange.route == nullptr)
      return Answer(connection, Plain(405, "method not allowed"), Join(allowed, ", "));
    const std::string announced(Header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH));
    if (std::strtoull(announced.c_str(), nullptr, 10) > BodyLimit(exchange)) {
      return Answer(connection, TooLarge(exchange));
    }
    return MHD_YES;
  }

  MHD_Result OnBody(MHD_Connection* connection, std::string_view part, Exchange& exchange) {
    exchange.received += part.size();
    if (exchange.received > BodyLimit(exchange)) {
      exchange.refusal = TooLarge(exchange);
    } else if (!exchange.refusal &&
               !limiter_.ReserveBody(SocketOf(connection), exchange.received, Clock::now())) {
      exchange.refusal = Busy();
    }
    if (!exchange.refusal) {
      exchange.body += part;
      return MHD_YES;
    }
    // The library cannot answer in the middle of a body. One that goes on and on just loses its connection.
    std::string().swap(exchange.body);
    return exchange.received <= 2 * options_.max_body_bytes ? MHD_YES : MHD_NO;
  }

  Response Respond(MHD_Connection* connection, std::string_view path, Exchange& exchange) {
    if (exchange.refusal) return *std::move(exchange.refusal);
    const Route& route = *exchange.route;
    const int limit = route.max_concurrent > 0 ? route.max_concurrent : (options_.max_connections + 1) / 2;
    if (!limiter_.BeginHandler(SocketOf(connection), &route, static_cast<size_t>(limit), Clock::now()))
      return Busy();
    const std::string body = std::move(exchange.body);
    Response response =
        RunHandler(route, {.body = body,
                           .content_type = Header(connection, MHD_HTTP_HEADER_CONTENT_TYPE),
                           .path = path,
                           .header = [&](const char* name) { return Header(connection, name); },
                           .parameter = [&](const char* name) { return Parameter(connection, name); }});
    limiter_.EndHandler(SocketOf(connection), Clock::now());
    return response;
  }

  [[nodiscard]] size_t BodyLimit(const Exchange& exchange) const {
    return exchange.route->method == "GET" ? 0 : options_.max_body_bytes;
  }

  [[nodiscard]] Response TooLarge(const Exchange& exchange) const {
    return Plain(413, fmt::format("the body is larger than the limit of {} bytes", BodyLimit(exchange)));
  }

  ListenerOptions options_;
  std::vector<Route> routes_;
  ConnectionLimiter limiter_;
  std::optional<CertificateFiles> certificate_;
  std::shared_ptr<const KeyPair> first_pair_;  // The library wants one at the start. No connection uses it.
  BoundSocket socket_;                         // The library closes it.
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> daemon_{nullptr,
                                                             MHD_stop_daemon};  // Last: it uses the rest.
};

Listener::Listener(ListenerOptions options, std::vector<Route> routes)
    : server_(std::make_unique<Server>(std::move(options), std::move(routes))) {}

Listener::~Listener() = default;

const std::string& Listener::address() const { return server_->socket().address; }

uint16_t Listener::port() const { return server_->socket().port; }

}  // namespace podstall::serve
