#include "ui/guard.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>
#include <gnutls/gnutls.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "serve/socket.h"

namespace podstall::ui {
namespace {

constexpr size_t kShortestToken = 16;
constexpr size_t kLongestToken = 4096;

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
  return !host.empty() && (serve::IsLoopback(host) || std::ranges::any_of(allowed, is_it));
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

bool Bears(std::string_view header, std::string_view token) {
  constexpr std::string_view kScheme = "bearer ";
  return header.size() == kScheme.size() + token.size() &&
         absl::AsciiStrToLower(std::string(header.substr(0, kScheme.size()))) == kScheme &&
         gnutls_memcmp(header.substr(kScheme.size()).data(), token.data(), token.size()) == 0;
}

}  // namespace podstall::ui
