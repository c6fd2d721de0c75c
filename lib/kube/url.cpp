#include "kube/url.h"

#include <absl/strings/ascii.h>
#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "base/text.h"

namespace podstall::kube {
namespace {

// 0 for a scheme that is not supported.
uint16_t DefaultPort(std::string_view scheme) {
  if (scheme == "https") return 443;
  if (scheme == "http") return 80;
  return OneOf(scheme, {"socks5", "socks5h"}) ? 1080 : 0;
}

// Copies and frees text that libcurl allocated.
std::string TakeCurlText(char* text) {
  const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
  return text == nullptr ? "" : text;
}

}  // namespace

std::string Url::HostPort() const {
  return Contains(host, ":") ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

std::string Url::Text() const {
  std::string authority = HostPort();
  if (port == DefaultPort(scheme)) authority.erase(authority.rfind(':'));
  return scheme + "://" + authority + path;
}

std::string Url::TextWithLogin() const {
  return scheme + "://" + (userinfo.empty() ? "" : userinfo + "@") + HostPort();
}

std::optional<Url> ParseUrl(std::string_view text, std::string_view default_scheme) {
  const auto unfit = [](unsigned char c) { return !absl::ascii_isgraph(c) || c == '?' || c == '#'; };
  if (std::any_of(text.begin(), text.end(), unfit)) return std::nullopt;

  std::string whole =
      Contains(text, "://") ? std::string(text) : fmt::format("{}://{}", default_scheme, text);
  Url url;
  // kubectl allows an unescaped @ in a password, and libcurl does not.
  const size_t start = whole.find("://") + 3;
  if (const size_t at = whole.rfind('@', whole.find('/', start)); at != std::string::npos && at >= start) {
    url.userinfo = whole.substr(start, at - start);
    whole.erase(start, at + 1 - start);
  }

  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  const unsigned flags = CURLU_NON_SUPPORT_SCHEME | CURLU_PATH_AS_IS;
  if (curl_url_set(parsed.get(), CURLUPART_URL, whole.c_str(), flags) != CURLUE_OK) return std::nullopt;
  const auto part = [&](CURLUPart which) {
    char* value = nullptr;
    curl_url_get(parsed.get(), which, &value, 0);
    return TakeCurlText(value);
  };
  url.scheme = part(CURLUPART_SCHEME);
  url.host = absl::AsciiStrToLower(part(CURLUPART_HOST));
  std::erase_if(url.host, [](char c) { return c == '[' || c == ']'; });
  if (const auto zone = part(CURLUPART_ZONEID); !zone.empty()) url.host += "%25" + zone;
  url.port = ParseNumber<uint16_t>(part(CURLUPART_PORT)).value_or(DefaultPort(url.scheme));
  url.path = part(CURLUPART_PATH);
  while (url.path.ends_with('/')) url.path.pop_back();
  if (DefaultPort(url.scheme) == 0 || url.port == 0 || url.host.empty()) return std::nullopt;
  return url;
}

std::string UrlEscape(std::string_view text) {
  // As a segment of a path, these two would name the folder and its parent.
  if (OneOf(text, {".", ".."})) return text == "." ? "%2E" : "%2E%2E";
  return TakeCurlText(curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())));
}

}  // namespace podstall::kube
