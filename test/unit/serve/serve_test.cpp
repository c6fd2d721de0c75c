#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <latch>
#include <list>

#include "loopback/scratch.h"
#include "loopback/socket.h"
#include "serve/connection_limiter.h"
#include "serve/listener.h"
#include "serve/socket.h"

namespace podstall::serve {
namespace {

using Catch::Contains;
using test::Message;
using test::Socket;

std::vector<Route> Routes() {
  return {{"GET", "/healthz", [](const IncomingRequest&) { return Response{.body = "ok"}; }},
          {"GET", "/broken", [](const IncomingRequest&) -> Response { throw Error("secret"); }},
          {"POST", "/echo", [](const IncomingRequest& request) {
             return Response{.status = 201,
                             .content_type = std::string(request.content_type),
                             .body = std::string(request.body)};
           }}};
}

// `rest` is further header lines, the empty line and the body.
Message Ask(Socket& socket, std::string_view request, std::string_view rest = "\r\n") {
  socket.Write(fmt::format("{} HTTP/1.1\r\nHost: test\r\n{}", request, rest));
  return socket.ReadMessage(!request.starts_with("HEAD")).value_or(Message{.first_line = "- closed"});
}

Message Ask(const Listener& listener, std::string_view request, std::string_view rest = "\r\n") {
  Socket socket("127.0.0.1", listener.port());
  return Ask(socket, request, rest);
}

std::string WithBody(const std::string& body) {
  return fmt::format("Content-Type: a/b\r\nContent-Length: {}\r\n\r\n{}", body.size(), body);
}

TEST_CASE("addresses") {
  const auto read = [](std::string_view text) {
    const Address address = ParseAddress(text);
    return fmt::format("{} {}", address.host, address.port);
  };
  CHECK(read(":8080") == " 8080");
  CHECK(read("127.0.0.1:0") == "127.0.0.1 0");
  CHECK(read("[::1]:80") == "::1 80");
  CHECK(read("localhost:65535") == "localhost 65535");
  for (const char* bad : {"", "8080", ":", ":65536", ":-1", ":80x", "::1:80", "[::1]", "http://a:80"}) {
    INFO(bad);
    CHECK_THROWS_WITH(read(bad), Contains("write it as :8080"));
  }
}

TEST_CASE("a listener binds what it is told to, and says why it cannot") {
  const Listener named({.address = "localhost:0"}, Routes());
  CHECK(named.address() == fmt::format("127.0.0.1:{}", named.port()));
  CHECK_THROWS_WITH(Listener({.address = named.address()}, {}),
                    Contains("already in use; choose another port"));

  const Listener any({.address = ":0"}, Routes());
  CHECK(Ask(any, "GET /healthz").body == "ok");
  if (test::HasIpv6()) {
    CHECK(any.address() == fmt::format("[::]:{}", any.port()));
    Socket socket("::1", any.port());
    CHECK(Ask(socket, "GET /healthz").body == "ok");
  }
}

TEST_CASE("requests find their routes, on one connection") {
  const Listener listener({.address = "127.0.0.1:0"}, Routes());
  Socket socket("127.0.0.1", listener.port());
  CHECK(Ask(socket, "GET /healthz?verbose").body == "ok");
  CHECK(Ask(socket, "HEAD /healthz").Header("content-length") == "2");
  const std::string body = std::string("\0\xFF", 2) + std::string(3 << 20, 'x');
  const Message echoed = Ask(socket, "POST /echo", WithBody(body));
  CHECK(echoed.Word(1) == "201");
  CHECK(echoed.Header("content-type") == "a/b");
  CHECK((echoed.body == body));
  const Message broken = Ask(socket, "GET /broken");
  CHECK(broken.Word(1) == "500");
  CHECK_THAT(broken.body, !Contains("secret"));
  CHECK(Ask(listener, "GET /other").Word(1) == "404");
  CHECK(Ask(listener, "GET /echo").Header("allow") == "POST");
}

TEST_CASE("a body above the limit gets 413, unread if its length is announced") {
  const Listener listener({.address = "127.0.0.1:0", .max_body_bytes = 4}, Routes());
  CHECK(Ask(listener, "POST /echo", WithBody("1234")).body == "1234");
  CHECK(Ask(listener, "POST /echo", "Content-Length: 5\r\n\r\n").Word(1) == "413");
  CHECK(Ask(listener, "GET /healthz", "Content-Length: 1\r\n\r\n").Word(1) == "413");
  CHECK(Ask(listener, "POST /echo", "Transfer-Encoding: chunked\r\n\r\n5\r\n12345\r\n0\r\n\r\n").Word(1) ==
        "413");
  CHECK(Ask(listener, "POST /echo", "Transfer-Encoding: chunked\r\n\r\n9\r\n123456789\r\n").Word(1) != "201");
}

TEST_CASE("idle and slow clients do not keep out the health check") {
  const std::string dribble =
      GENERATE("", "GET /hea", "POST /echo HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nx");
  std::list<Socket> dawdlers;  // They outlive the listener, which must stop regardless.
  const Listener listener({.address = "127.0.0.1:0", .max_connections = 16, .idle_timeout = 1h}, Routes());
  for (int i = 0; i < 100; ++i) {
    dawdlers.emplace_back("127.0.0.1", listener.port()).Write(dribble);
    REQUIRE(Ask(listener, "GET /healthz").body == "ok");
  }
  dawdlers.front().WaitForClose();
}

TEST_CASE("a slow handler delays no other route, and sheds its own excess") {
  std::latch entered(2);
  std::latch released(1);
  std::vector<Route> routes = Routes();
  const auto slow = [&](const IncomingRequest&) {
    entered.count_down();
    released.wait();
    return Response{.body = "figures"};
  };
  routes.push_back({"GET", "/metrics", slow, 2});
  const Listener listener({.address = "127.0.0.1:0"}, routes);
  std::list<Socket> scrapers;
  for (int i = 0; i < 2; ++i)
    scrapers.emplace_back("127.0.0.1", listener.port()).Write("GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n");
  entered.wait();
  CHECK(Ask(listener, "GET /healthz").body == "ok");
  CHECK(Ask(listener, "GET /metrics").Word(1) == "503");
  released.count_down();
  for (Socket& scraper : scrapers) CHECK(scraper.ReadMessage().value().body == "figures");
}

TEST_CASE("a changed certificate is served from the next connection, unless it is bad") {
  const test::Scratch scratch;
  const test::Identity authority = test::MakeAuthority("authority");
  const test::Identity first = test::Issue(authority, "first");
  const test::Identity second = test::Issue(authority, "second");
  const ListenerOptions options{.address = "127.0.0.1:0",
                                .cert_file = scratch.Write("tls.crt", first.cert),
                                .key_file = scratch.Write("tls.key", second.key)};
  CHECK_THROWS_WITH(Listener(options, {}), Contains("tls.key do not load"));
  scratch.Write("tls.key", first.key);
  const Listener listener(options, Routes());
  const auto served = [&] {
    Socket socket("127.0.0.1", listener.port());
    return socket.ConnectTls() && Ask(socket, "GET /healthz").body == "ok" ? socket.PeerName() : "nothing";
  };
  Socket kept("127.0.0.1", listener.port());
  REQUIRE(kept.ConnectTls());

  scratch.Write("tls.crt", second.cert);
  CHECK(served() == "first");
  scratch.Write("tls.key", second.key);
  CHECK(served() == "second");
  std::filesystem::remove(options.cert_file);
  CHECK(served() == "second");
  CHECK(Ask(kept, "GET /healthz").body == "ok");
  CHECK(Ask(listener, "GET /healthz").body.empty());
}

TEST_CASE("what runs short goes from the client that has dawdled longest") {
  std::vector<int> dropped;
  constexpr size_t kLarge = 2 * ConnectionLimiter::kSmallBodyBytes;
  ConnectionLimiter limiter(3, kLarge, [&](int socket) { dropped.push_back(socket); });
  const ConnectionLimiter::Time now{1000h};
  const Route route;
  for (const int socket : {1, 2, 3}) limiter.Opened(socket, now + socket * 1ms);

  SECTION("a connection, unless its handler is running") {
    REQUIRE(limiter.BeginHandler(1, &route, 1, now));
    limiter.EndRequest(2, now + 1s);
    limiter.Opened(4, now + 2s);
    CHECK(dropped == std::vector{3});
    CHECK_FALSE(limiter.BeginHandler(3, &route, 9, now));
  }
  SECTION("a place on a route, from one who does not read its answer") {
    REQUIRE(limiter.BeginHandler(2, &route, 1, now));
    CHECK_FALSE(limiter.BeginHandler(3, &route, 1, now + 1h));
    limiter.EndHandler(2, now + 1h);
    CHECK_FALSE(limiter.BeginHandler(3, &route, 1, now + 1h + 1s));
    CHECK(limiter.BeginHandler(3, &route, 1, now + 1h + ConnectionLimiter::kPatience));
    CHECK(dropped == std::vector{2});
  }
  SECTION("memory for a large body, which a small one never needs") {
    REQUIRE(limiter.ReserveBody(2, kLarge, now));
    CHECK(limiter.ReserveBody(3, ConnectionLimiter::kSmallBodyBytes, now));
    CHECK_FALSE(limiter.ReserveBody(3, kLarge, now + 1s));
    CHECK(limiter.ReserveBody(3, kLarge, now + ConnectionLimiter::kPatience));
    CHECK(dropped == std::vector{2});
  }
}

}  // namespace
}  // namespace podstall::serve
