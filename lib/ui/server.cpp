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

// The namespace that was asked about cannot be seen, so that no earlier answer about it holds either.
class OutOfSight : public Refusal {
 public:
  OutOfSight(int status, const char* reason, const std::string& text)
      : Refusal(status, text), reason_(reason) {}
  [[nodiscard]] const char* reason() const { return reason_; }

 private:
  const char* reason_;
};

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

Server::Server(Source& source, ServerOptions options, MissingNamespace missing_namespace)
    : source_(source),
      options_(Checked(std::move(options))),
      missing_namespace_(std::move(missing_namespace)),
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
      RequireNamespace(query.id.ns);
      return OneLine(make(source_, query));
    });
  };
  auto stalls = ApiRoute("stalls", [this](const Query& query) {
    RequireLoaded();
    RequireNamespace(query.id.ns);
    return source_.Stalls(query.id.ns);
  });
  stalls.max_concurrent = kWholeListsAtOnce;
  auto patch = ObjectRoute("patch", [this](const Query& query) { return PatchView(source_, query); });
  patch.max_concurrent = kWholeListsAtOnce;
  // The past can be read while the cluster cannot.
  auto past = ApiRoute("history", [this](const Query& query) {
    auto history = HistoryView(options_.history, query);
    if (history["items"].empty()) RequireNamespace(query.id.ns);  // A namespace's past outlasts it.
    return OneLine(std::move(history));
  });
  past.max_concurrent = kWholeListsAtOnce;
  return {
      Guarded("", AssetResponse),
      ApiRoute("status", [this](const Query&) { return OneLine(StatusView(source_, options_)); }),
      stalls,
      view("incidents", IncidentsView),
      ObjectRoute("workload", [this](const Query& query) { return OneLine(WorkloadView(source_, query)); }),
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
            } catch (const OutOfSight& refusal) {
              response = {refusal.status(), kJsonType,
                          OneLine({{"error", refusal.what()}, {"reason", refusal.reason()}})};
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

serve::Route Server::ObjectRoute(const std::string& name, Api api) {
  return ApiRoute(name, [this, api = std::move(api)](const Query& query) {
    RequireLoaded();
    try {
      return api(query);
    } catch (const Refusal& refusal) {
      if (refusal.status() == 403 || refusal.status() == 404) RequireNamespace(query.id.ns);
      throw;
    }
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

// So would the empty list of a namespace that is not watched, or is misspelt.
void Server::RequireNamespace(const std::string& asked) {
  const auto status = source_.Describe();
  const auto& watched = status.namespaces;
  if (!asked.empty() && !watched.empty() && std::ranges::count(watched, asked) == 0) {
    throw OutOfSight(
        403, "notWatched",
        fmt::format("namespace \"{}\" is not watched; this page covers only {}", asked, Join(watched, ", ")));
  }
  const auto& ns = asked.empty() && watched.size() == 1 ? watched.front() : asked;
  if (ns.empty() || !missing_namespace_ || status.state != "live") return;
  if (const auto missing = missing_namespace_(ns)) throw OutOfSight(404, "noSuchNamespace", *missing);
}

}  // namespace podstall::ui
