#include "ui/guard.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <fmt/core.h>
#include <gnutls/crypto.h>
#include <gnutls/gnutls.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "serve/socket.h"

namespace podstall::ui {
namespace {

constexpr size_t kShortestToken = 16;
constexpr size_t kLongestToken = 4096;
constexpr size_t kRandomBytes = 24;

}  // namespace

bool IsAllowedHost(std::string_view header, const std::vector<std::string>& allowed) {
  const bool has_port = header.find(':') != std::string_view::npos && !header.ends_with(']');
  std::string host;
  try {
    host = absl::AsciiStrToLower(serve::ParseAddress(std::string(header) + (has_port ? "" : ":80")).host);
  } catch (const Error&) {
    return false;
  }
  if (host.ends_with('.')) host.pop_back();
  const auto is_it = [&](const std::string& name) { return absl::EqualsIgnoreCase(name, host); };
  return !host.empty() && (IsLoopback(host) || std::ranges::any_of(allowed, is_it));
}

std::string ReadToken(const std::string& path) {
  auto token = ToUtf8(ReadFile(path, kLongestToken));
  absl::StripAsciiWhitespace(&token);
  if (token.size() < kShortestToken || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    throw Error(fmt::format(
        "{}: a token is {} or more ASCII characters without spaces; make one with: openssl rand -hex 24",
        path, kShortestToken));
  }
  return token;
}

std::string RandomToken() {
  std::string bytes(kRandomBytes, '\0');
  if (const int error = gnutls_rnd(GNUTLS_RND_KEY, bytes.data(), bytes.size()); error != 0)
    throw Error(fmt::format("cannot make a token for the page: {}", gnutls_strerror(error)));
  return absl::BytesToHexString(bytes);
}

bool Bears(const serve::IncomingRequest& request, std::string_view token) {
  constexpr std::string_view kScheme = "bearer ";
  const auto is_it = [&](std::string_view given) {
    return given.size() == token.size() && gnutls_memcmp(given.data(), token.data(), token.size()) == 0;
  };
  const auto header = request.header("Authorization");
  return is_it(request.parameter("token")) ||
         (absl::AsciiStrToLower(std::string(header.substr(0, kScheme.size()))) == kScheme &&
          is_it(header.substr(kScheme.size())));
}

}  // namespace podstall::ui
