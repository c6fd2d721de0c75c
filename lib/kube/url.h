#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace podstall::kube {

// The address of an API server or a proxy.
struct Url {
  std::string scheme;    // In lower case.
  std::string userinfo;  // "user:password", still escaped. Secret.
  std::string host;      // In lower case, without brackets.
  uint16_t port = 0;     // The scheme's default, if the text had none.
  std::string path;      // Empty, or a prefix such as "/k8s/clusters/c-1". Never ends in a slash.

  // "example.com:443", "[::1]:6443".
  [[nodiscard]] std::string HostPort() const;
  // Without the userinfo, and without the port if it is the scheme's default.
  [[nodiscard]] std::string Text() const;
  // With the userinfo and the port, and without the path. Not for logs.
  [[nodiscard]] std::string TextWithLogin() const;

  bool operator==(const Url&) const = default;
};

// Empty unless `text` is an http, https or socks5 URL with a host. Text without a scheme gets
// `default_scheme`.
[[nodiscard]] std::optional<Url> ParseUrl(std::string_view text, std::string_view default_scheme);

// Percent-encodes `text` for use as one segment of a path or one value of a query.
[[nodiscard]] std::string UrlEscape(std::string_view text);

}  // namespace podstall::kube
