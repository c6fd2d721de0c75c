#include "ui/server.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "base/text.h"
#include "serve/socket.h"
#include "ui/assets.h"
#include "ui/guard.h"
#include "ui/views.h"

namespace podstall::ui {
namespace {

constexpr const char* kJsonType = "application/json";
constexpr const char* kContentSecurityPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
constexpr int kWholeListsAtOnce = 3;

std::string OneLine(Json json) { return report::Dump(std::move(json), -1); }

serve::Response AssetResponse(const serve::IncomingRequest& request) {
  const auto asset = FindAsset(request.path == "/" ? "/index.html" : request.path);
  if (!asset) throw Refusal(404, "not found");
  return {.content_type = std::string(asset->content_type), .body = std::string(asset->bytes)};
}

ServerOptions Checked(ServerOptions options) {
  for (auto& host : options.allowed_hosts) host = serve::ParseHost(host);
  options.allowed_hosts.push_back(serve::ParseAddress(options.listen).host);
  if (!options.token_file.empty()) std::ignore = ReadToken(options.token_file);
  return options;
}

}  // namespace

Server::Server(Source& source, ServerOptions options)
    : source_(source),
      options_(Checked(std::move(options))),
      own_token_(options_.open || !options_.token_file.empty() ? "" : RandomToken()),
      listener_({.address = options_.listen, .max_body_bytes = 0}, Routes()) {}

std::string Server::Url() const {
  const auto [host, port] = serve::ParseAddress(listener_.address());
  return fmt::format("http://{}/{}{}",
                     OneOf(host, {"::", "0.0.0.0"}) ? fmt::format("127.0.0.1:{}", port) : listener_.address(),
                     own_token_.empty() ? "" : "?token=", own_token_);
}

std::vector<serve::Route> Server::Routes() {
  const auto view = [this](const std::string& name, Json (*make)(Source&, const Query&)) {
    return ApiRoute(name, [this, make](const Query& query) {
      RequireLoaded();
      return OneLine(make(source_, query));
    });
  };
  auto stalls = ApiRoute("stalls", [this](const Query& query) {
    RequireLoaded();
    return source_.Stalls(query.id.ns);
  });
  stalls.max_concurrent = kWholeListsAtOnce;
  auto patch = ApiRoute("patch", [this](const Query& query) {
    RequireLoaded();
    return PatchView(source_, query);
  });
  patch.max_concurrent = kWholeListsAtOnce;
  // The past can be read while the cluster cannot.
  auto past = ApiRoute("history",
                       [this](const Query& query) { return OneLine(HistoryView(options_.history, query)); });
  past.max_concurrent = kWholeListsAtOnce;
  return {Guarded("", AssetResponse),
          ApiRoute("status", [this](const Query&) { return OneLine(StatusView(source_, options_)); }),
          stalls,
          view("incidents", IncidentsView),
          view("workload", WorkloadView),
          view("startup", StartupView),
          view("overhead", OverheadView),
          patch,
          past};
}

serve::Route Server::Guarded(std::string path,
                             std::function<serve::Response(const serve::IncomingRequest&)> answer) const {
  return {"GET", std::move(path), [this, answer = std::move(answer)](const serve::IncomingRequest& request) {
            serve::Response response;
            try {
              if (!IsAllowedHost(request.header("Host"), options_.allowed_hosts))
                throw Refusal(
                    403, "this host name is not allowed; add it with --allow-host, or to ui.allowedHosts");
              response = answer(request);
            } catch (const Refusal& refusal) {
              response = {refusal.status(), kJsonType, OneLine({{"error", refusal.what()}})};
            }
            response.headers = {{"Content-Security-Policy", kContentSecurityPolicy},
                                {"X-Content-Type-Options", "nosniff"},
                                {"Cross-Origin-Resource-Policy", "same-origin"},
                                {"Referrer-Policy", "no-referrer"},
                                {"Cache-Control", "no-store"}};
            if (response.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
            return response;
          }};
}

serve::Route Server::ApiRoute(const std::string& name, Api api) const {
  return Guarded("/api/v1/" + name, [this, api = std::move(api)](const serve::IncomingRequest& request) {
    RequireToken(request);
    return serve::Response{.content_type = kJsonType, .body = api(Query::Of(request))};
  });
}

// A file that has gone bad throws, which lets nobody in and is logged.
void Server::RequireToken(const serve::IncomingRequest& request) const {
  if (!options_.open && !Bears(request, own_token_.empty() ? ReadToken(options_.token_file) : own_token_))
    throw Refusal(401, "the token is missing or wrong; send it as Authorization: Bearer TOKEN");
}

// An empty list would pass for "all well".
void Server::RequireLoaded() {
  const auto status = source_.Describe();
  if (OneOf(status.state, {"loading", "denied"}))
    throw Refusal(503, status.problem.empty() ? "still reading the cluster; try again" : status.problem);
}

}  // namespace podstall::ui
