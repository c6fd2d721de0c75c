#include <absl/strings/ascii.h>
#include <curl/curl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <exception>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "kube/response_reader.h"
#include "kube/transport.h"

namespace podstall::kube {
namespace {

constexpr long kConnectSeconds = 10;
// A peer that vanished without closing is noticed after 15 + 3 * 5 s.
constexpr long kKeepAliveIdleSeconds = 15;
constexpr long kKeepAliveIntervalSeconds = 5;
constexpr int kKeepAliveProbes = 3;
// Under the idle limit of common load balancers, which drop a connection without telling.
constexpr long kLongestIdleSeconds = 50;
// Enough for the writers, the lease and informers between two requests.
constexpr size_t kMaxIdleConnections = 8;

class StringList {
 public:
  void Add(const std::string& text) {
    curl_slist* const head = curl_slist_append(list_.get(), text.c_str());
    if (head == nullptr) throw std::bad_alloc();
    if (!list_) list_.reset(head);
  }
  [[nodiscard]] curl_slist* get() const { return list_.get(); }

 private:
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> list_{nullptr, curl_slist_free_all};
};

// What libcurl's callbacks share during one exchange. No exception may cross libcurl's C frames.
struct Transfer {
  CURL* easy;
  ResponseReader reader;
  std::exception_ptr thrown;
  bool head_seen = false;

  void EndOfHead() {
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    if (status < 200 || head_seen) return;
    head_seen = true;
    curl_header* header = nullptr;
    const bool found = curl_easy_header(easy, "Retry-After", 0, CURLH_HEADER, -1, &header) == CURLHE_OK;
    reader.OnHead(static_cast<int>(status), found ? header->value : "");
  }

  template <bool kHeader>
  static size_t Receive(char* data, size_t /*always_one*/, size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    const std::string_view bytes(data, size);
    try {
      if (!kHeader) transfer.reader.OnBody(bytes);
      if (kHeader && (bytes == "\r\n" || bytes == "\n")) transfer.EndOfHead();
      return size;
    } catch (...) {
      transfer.thrown = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
  }
};

int LimitKeepAliveProbes(void* /*unused*/, curl_socket_t socket, curlsocktype /*purpose*/) {
  setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &kKeepAliveProbes, sizeof kKeepAliveProbes);
  return CURL_SOCKOPT_OK;
}

// One connection, used by one thread at a time. It has a multi handle of its own, because only that can
// be woken from another thread.
class Connection {
 public:
  explicit Connection(std::shared_ptr<const Endpoint> endpoint) : endpoint_(std::move(endpoint)) {
    if (!multi_ || !easy_) throw std::bad_alloc();
    Set(CURLOPT_ERRORBUFFER, error_);
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_QUICK_EXIT, 1L);  // Or an abandoned transfer would wait for its DNS look-up.
    Set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    Set(CURLOPT_PATH_AS_IS, 1L);
    Set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    Set(CURLOPT_MAXAGE_CONN, kLongestIdleSeconds);
    Set(CURLOPT_TCP_KEEPALIVE, 1L);
    Set(CURLOPT_TCP_KEEPIDLE, kKeepAliveIdleSeconds);
    Set(CURLOPT_TCP_KEEPINTVL, kKeepAliveIntervalSeconds);
    Set(CURLOPT_SOCKOPTFUNCTION, &LimitKeepAliveProbes);
    Set(CURLOPT_HEADERFUNCTION, &Transfer::Receive<true>);
    Set(CURLOPT_WRITEFUNCTION, &Transfer::Receive<false>);
    ConfigureTls();
    ConfigureProxy();
  }

  [[nodiscard]] const std::shared_ptr<const Endpoint>& endpoint() const { return endpoint_; }

  Response Exchange(const Request& request, const Headers& headers, const StreamSink* sink,
                    const std::stop_token& stop) {
    Transfer transfer{.easy = easy_.get(), .reader = ResponseReader(request, sink)};
    const StringList lines = HeaderLines(headers);
    Set(CURLOPT_HTTPHEADER, lines.get());
    Set(CURLOPT_HEADERDATA, &transfer);
    Set(CURLOPT_WRITEDATA, &transfer);
    Set(CURLOPT_URL, (base_url_ + request.path).c_str());
    Set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    Set(CURLOPT_HTTPGET, 1L);
    if (!request.body.empty()) {
      Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
      Set(CURLOPT_POSTFIELDS, request.body.data());
    }

    error_[0] = '\0';
    curl_multi_add_handle(multi_.get(), easy_.get());
    try {
      Drive(transfer.reader, stop);
    } catch (...) {
      transfer.thrown = std::current_exception();
    }
    curl_multi_remove_handle(multi_.get(), easy_.get());
    if (transfer.thrown) std::rethrow_exception(transfer.thrown);
    return std::move(transfer.reader).Finish();
  }

 private:
  template <typename Value>
  void Set(CURLoption option, Value value) {
    curl_easy_setopt(easy_.get(), option, value);
  }

  // libcurl reads the bytes in place, and endpoint_ keeps them alive.
  void SetPem(CURLoption option, const std::string& pem) {
    curl_blob blob{.data = const_cast<char*>(pem.data()), .len = pem.size(), .flags = CURL_BLOB_NOCOPY};
    if (!pem.empty()) Set(option, &blob);
  }

  void ConfigureTls() {
    Set(CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
    Set(CURLOPT_SSL_VERIFYPEER, endpoint_->insecure ? 0L : 1L);
    Set(CURLOPT_SSL_VERIFYHOST, endpoint_->insecure ? 0L : 2L);
    if (!endpoint_->ca_pem.empty()) {
      // Left alone, these two would add the system's authorities to the cluster's.
      Set(CURLOPT_CAINFO, static_cast<const char*>(nullptr));
      Set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }
    SetPem(CURLOPT_CAINFO_BLOB, endpoint_->ca_pem);
    SetPem(CURLOPT_SSLCERT_BLOB, endpoint_->cert_pem);
    SetPem(CURLOPT_SSLKEY_BLOB, endpoint_->key_pem);

    // libcurl checks the name in the URL. So that gets the certificate's name, and the connection is
    // diverted.
    Url named = endpoint_->server;
    if (!endpoint_->tls_server_name.empty()) {
      named.host = endpoint_->tls_server_name;
      connect_to_.Add("::" + endpoint_->server.HostPort());
      Set(CURLOPT_CONNECT_TO, connect_to_.get());
    }
    base_url_ = named.Text();
  }

  void ConfigureProxy() {
    // Empty values keep libcurl from reading the environment by rules of its own.
    Set(CURLOPT_NOPROXY, "");
    Set(CURLOPT_PROXY, "");
    if (!endpoint_->proxy) return;
    Url proxy = *endpoint_->proxy;
    if (proxy.scheme == "socks5") proxy.scheme = "socks5h";  // As in kubectl, the proxy resolves the name.
    Set(CURLOPT_PROXY, proxy.TextWithLogin().c_str());
    Set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    // kubectl checks an HTTPS proxy as it checks the server.
    SetPem(CURLOPT_PROXY_CAINFO_BLOB, endpoint_->ca_pem);
    Set(CURLOPT_PROXY_SSL_VERIFYPEER, endpoint_->insecure ? 0L : 1L);
    Set(CURLOPT_PROXY_SSL_VERIFYHOST, endpoint_->insecure ? 0L : 2L);
  }

  [[nodiscard]] StringList HeaderLines(const Headers& headers) const {
    StringList lines;
    for (const auto& [name, value] : headers) lines.Add(name + ": " + value);
    lines.Add("Expect:");  // Saves a round trip before a large body.
    if (!endpoint_->tls_server_name.empty()) lines.Add("Host: " + endpoint_->server.HostPort());
    return lines;
  }

  void Drive(ResponseReader& reader, const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { curl_multi_wakeup(multi_.get()); });
    while (!stop.stop_requested()) {
      int running = 0;
      CURLMcode code = curl_multi_perform(multi_.get(), &running);
      if (code == CURLM_OK && running == 0) return NoteResult(reader);
      const auto patience = reader.Poll();
      if (!patience) return;
      const int milliseconds = static_cast<int>(std::min<Duration>(*patience, 1h).count());
      if (code == CURLM_OK) code = curl_multi_poll(multi_.get(), nullptr, 0, milliseconds, nullptr);
      if (code != CURLM_OK) return reader.Fail(curl_multi_strerror(code));
    }
    reader.Fail("stopped");
  }

  void NoteResult(ResponseReader& reader) {
    int more = 0;
    const CURLMsg* message = curl_multi_info_read(multi_.get(), &more);
    const CURLcode result = message != nullptr ? message->data.result : CURLE_RECV_ERROR;
    if (result == CURLE_OK) return;
    std::string why = error_[0] != '\0' ? error_ : curl_easy_strerror(result);
    absl::StripTrailingAsciiWhitespace(&why);
    if (result == CURLE_PARTIAL_FILE) why = "the connection broke off";
    // Against another authority of the same name ("kubernetes"), only OpenSSL's inner error shows.
    if (result == CURLE_SSL_CONNECT_ERROR && Contains(why, " routines:") && !Contains(why, "SSL routines:")) {
      why = "the server's certificate is not signed by the certificate authority (" + why + ")" +
            kCertificateAdvice;
    }
    if (result == CURLE_PEER_FAILED_VERIFICATION) why += kCertificateAdvice;
    reader.Fail(std::move(why));
  }

  std::shared_ptr<const Endpoint> endpoint_;
  std::string base_url_;
  StringList connect_to_;
  char error_[CURL_ERROR_SIZE] = {};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{curl_easy_init(), curl_easy_cleanup};
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{curl_multi_init(), curl_multi_cleanup};
};

class CurlTransport final : public Transport {
 public:
  void CheckSupported(const Endpoint& /*endpoint*/) const override {}

  Response Exchange(const std::shared_ptr<const Endpoint>& endpoint, const Request& request,
                    const Headers& headers, const StreamSink* sink, const std::stop_token& stop) override {
    auto connection = Take(endpoint);
    Response response = connection->Exchange(request, headers, sink, stop);
    const std::lock_guard lock(mutex_);
    if (response.status == 0) {
      idle_
          .clear();  // Whatever broke this connection has likely broken these, and each would cost a timeout.
    } else if (idle_.size() < kMaxIdleConnections) {
      idle_.push_back(std::move(connection));
    }
    return response;
  }

 private:
  std::unique_ptr<Connection> Take(const std::shared_ptr<const Endpoint>& endpoint) {
    const std::lock_guard lock(mutex_);
    std::erase_if(idle_, [&](const auto& connection) { return connection->endpoint() != endpoint; });
    if (idle_.empty()) return std::make_unique<Connection>(endpoint);
    auto connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace

std::unique_ptr<Transport> MakeTransport() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) throw Error(std::string("libcurl cannot start: ") + curl_easy_strerror(started));
  return std::make_unique<CurlTransport>();
}

}  // namespace podstall::kube
