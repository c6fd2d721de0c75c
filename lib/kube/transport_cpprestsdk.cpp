// Or cpprestsdk defines a macro U, which is a name in fmt.
#define _TURN_OFF_PLATFORM_STRING

#include <cpprest/http_client.h>
#include <fmt/core.h>
#include <openssl/ssl.h>
#include <pplx/threadpool.h>

#include <condition_variable>
#include <csignal>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "kube/response_reader.h"
#include "kube/transport.h"

namespace podstall::kube {
namespace {

namespace http = web::http;
namespace ssl = boost::asio::ssl;

// The library's default is 40. They only move bytes: sinks run on the caller's thread.
constexpr size_t kPoolThreads = 2;
constexpr size_t kReadBytes = size_t{64} << 10;

void StartThreadPool() {
  // Threads inherit the mask. Signals are for the program's own threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  crossplat::threadpool::initialize_with_threads(kPoolThreads);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void ConfigureTls(const Endpoint& endpoint, ssl::context& context) {
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  if (!endpoint.ca_pem.empty()) {
    // The library has loaded the system's authorities by now.
    X509_STORE* const store = X509_STORE_new();
    X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
    SSL_CTX_set_cert_store(context.native_handle(), store);
    context.add_certificate_authority(boost::asio::buffer(endpoint.ca_pem));
  }
  if (!endpoint.cert_pem.empty()) {
    context.use_certificate_chain(boost::asio::buffer(endpoint.cert_pem));
    context.use_private_key(boost::asio::buffer(endpoint.key_pem), ssl::context::pem);
  }
}

web::web_proxy MakeProxy(const std::optional<Url>& url) {
  if (!url) return web::web_proxy(web::web_proxy::disabled);
  web::web_proxy proxy(web::uri("http://" + url->HostPort()));
  if (!url->userinfo.empty()) {
    const size_t colon = std::min(url->userinfo.find(':'), url->userinfo.size());
    const std::string password = colon < url->userinfo.size() ? url->userinfo.substr(colon + 1) : "";
    proxy.set_credentials({web::uri::decode(url->userinfo.substr(0, colon)), web::uri::decode(password)});
  }
  return proxy;
}

http::client::http_client MakeClient(const std::shared_ptr<const Endpoint>& endpoint) {
  http::client::http_client_config config;
  config.set_timeout(24h);  // ResponseReader keeps the time.
  config.set_max_redirects(0);
  config.set_validate_certificates(!endpoint->insecure);
  config.set_ssl_context_callback([endpoint](ssl::context& context) { ConfigureTls(*endpoint, context); });
  config.set_proxy(MakeProxy(endpoint->proxy));
  return {endpoint->server.Text(), config};
}

http::http_request MakeRequest(const Endpoint& endpoint, const Request& request, const Headers& headers) {
  http::http_request message(request.method);
  message.set_request_uri(request.path);
  // Given a string, the library would use a stream of char as one of uint8_t, which is undefined.
  if (!request.body.empty()) message.set_body(std::vector<uint8_t>(request.body.begin(), request.body.end()));
  message.headers().remove("Content-Type");
  for (const auto& [name, value] : headers) message.headers().add(name, value);
  // The library takes the name for SNI and for the certificate from this header.
  if (!endpoint.tls_server_name.empty()) message.headers().add("Host", endpoint.tls_server_name);
  return message;
}

// One exchange, with the library's tasks turned into waits on the caller's thread.
class Transfer {
 public:
  Transfer(ResponseReader& reader, std::stop_token stop) : reader_(reader), stop_(std::move(stop)) {}
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { cancellation_.cancel(); }

  // Throws http_exception.
  void Run(http::client::http_client& client, const http::http_request& request) {
    const auto head = client.request(request, cancellation_.get_token());
    if (!Await(head)) return;
    const http::http_response response = head.get();
    const auto whole = response.content_ready();
    Observe(whole);
    const auto retry_after = response.headers().find("Retry-After");
    reader_.OnHead(response.status_code(),
                   retry_after != response.headers().end() ? retry_after->second : "");

    auto body = response.body().streambuf();
    std::vector<uint8_t> block(kReadBytes);
    // getn would wait until the block is full, so wait for one byte and then take what is there.
    while (Await(body.getc())) {
      const size_t count = std::min(block.size(), body.in_avail());
      if (count == 0) {
        if (Await(whole)) whole.get();
        return;
      }
      body.getn(block.data(), count).wait();
      reader_.OnBody({reinterpret_cast<const char*>(block.data()), count});
    }
  }

 private:
  struct Signal {
    std::mutex mutex;
    std::condition_variable_any changed;
    bool done = false;
  };

  // The library ends the process over a task whose exception nobody has looked at.
  template <typename T>
  static std::shared_ptr<Signal> Observe(const pplx::task<T>& task) {
    auto signal = std::make_shared<Signal>();
    task.then([signal](const pplx::task<T>& finished) {
      try {
        finished.wait();
      } catch (const std::exception&) {
        // Whoever still waits for the task gets it from there.
      }
      const std::lock_guard lock(signal->mutex);
      signal->done = true;
      signal->changed.notify_all();
    });
    return signal;
  }

  // False if the exchange must end without the task.
  template <typename T>
  bool Await(const pplx::task<T>& task) {
    const auto signal = Observe(task);
    while (const auto patience = reader_.Poll()) {
      std::unique_lock lock(signal->mutex);
      const bool done = signal->changed.wait_for(lock, stop_, *patience, [&] { return signal->done; });
      if (stop_.stop_requested()) {
        reader_.Fail("stopped");
      } else if (done) {
        return true;
      }
    }
    return false;
  }

  ResponseReader& reader_;
  std::stop_token stop_;
  pplx::cancellation_token_source cancellation_;
};

class CpprestTransport final : public Transport {
 public:
  void CheckSupported(const Endpoint& endpoint) const override {
    const auto refuse = [](std::string_view what) {
      return Error(fmt::format(
          "this build uses cpprestsdk, which cannot {}; use the default build, with libcurl", what));
    };
    if (Contains(endpoint.server.host, ":") || (endpoint.proxy && Contains(endpoint.proxy->host, ":"))) {
      throw refuse("connect to an IPv6 address");
    }
    if (endpoint.proxy && endpoint.proxy->scheme != "http") {
      throw refuse(fmt::format("use a proxy that speaks {}", endpoint.proxy->scheme));
    }
  }

  Response Exchange(const std::shared_ptr<const Endpoint>& endpoint, const Request& request,
                    const Headers& headers, const StreamSink* sink, const std::stop_token& stop) override {
    ResponseReader reader(request, sink);
    if (stop.stop_requested()) return {.error = "stopped"};
    try {
      auto client = ClientFor(endpoint);
      Transfer(reader, stop).Run(client, MakeRequest(*endpoint, request, headers));
    } catch (const http::http_exception& error) {
      const bool handshake = Contains(error.what(), "SSL handshake");
      reader.Fail(std::string(error.what()) + (handshake ? kCertificateAdvice : ""));
    } catch (const web::uri_exception& error) {
      reader.Fail(error.what());
    }
    Response response = std::move(reader).Finish();
    if (response.status == 0) {
      // Whatever broke this connection has likely broken the idle ones, and each would cost a timeout.
      const std::lock_guard lock(mutex_);
      endpoint_.reset();
    }
    return response;
  }

 private:
  // Copies of a client share its pool of connections.
  http::client::http_client ClientFor(const std::shared_ptr<const Endpoint>& endpoint) {
    const std::lock_guard lock(mutex_);
    if (endpoint_ != endpoint) client_ = MakeClient(endpoint);
    endpoint_ = endpoint;
    return *client_;
  }

  std::mutex mutex_;
  std::shared_ptr<const Endpoint> endpoint_;
  std::optional<http::client::http_client> client_;
};

}  // namespace

std::unique_ptr<Transport> MakeTransport() {
  static std::once_flag started;
  std::call_once(started, StartThreadPool);
  return std::make_unique<CpprestTransport>();
}

}  // namespace podstall::kube
