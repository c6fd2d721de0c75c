#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <arpa/inet.h>
#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "kube/cluster_config.h"

namespace podstall::kube {
namespace {

struct IpAddress {
  int bits = 0;
  std::array<unsigned char, 16> bytes{};

  [[nodiscard]] bool Bit(int index) const { return (bytes.at(index / 8) >> (7 - index % 8) & 1) != 0; }
  bool operator==(const IpAddress&) const = default;
};

std::optional<IpAddress> ParseIp(const std::string& text) {
  if (IpAddress ip{.bits = 32}; inet_pton(AF_INET, text.c_str(), ip.bytes.data()) == 1) return ip;
  if (IpAddress ip{.bits = 128}; inet_pton(AF_INET6, text.c_str(), ip.bytes.data()) == 1) return ip;
  return std::nullopt;
}

bool InCidr(const std::string& host, const std::string& cidr) {
  const size_t slash = cidr.find('/');
  const auto ip = ParseIp(host);
  const auto network = ParseIp(cidr.substr(0, slash));
  int length = 0;
  if (!ip || !network || ip->bits != network->bits) return false;
  if (!absl::SimpleAtoi(cidr.substr(slash + 1), &length) || length < 0 || length > ip->bits) return false;
  for (int bit = 0; bit < length; ++bit) {
    if (ip->Bit(bit) != network->Bit(bit)) return false;
  }
  return true;
}

// Whether one entry of NO_PROXY covers `server`.
bool Exempts(std::string entry, const Url& server) {
  if (entry == "*") return true;
  if (entry.find('/') != std::string::npos) return InCidr(server.host, entry);
  if (const size_t colon = entry.rfind(':'); colon != std::string::npos && !ParseIp(entry)) {
    if (entry.substr(colon + 1) != std::to_string(server.port)) return false;
    entry.erase(colon);
    if (entry.starts_with('[') && entry.ends_with(']')) entry = entry.substr(1, entry.size() - 2);
  }
  if (const auto ip = ParseIp(server.host)) return ip == ParseIp(entry);
  if (entry.starts_with("*.")) entry.erase(0, 1);
  if (entry.starts_with('.')) return server.host.ends_with(entry);
  return !entry.empty() && (server.host == entry || server.host.ends_with("." + entry));
}

std::string UpperElseLower(const Environment& environment, const std::string& name) {
  std::string value = environment.variable(name.c_str());
  return value.empty() ? environment.variable(absl::AsciiStrToLower(name).c_str()) : value;
}

}  // namespace

std::optional<Url> ProxyFromEnvironment(const Url& server, const Environment& environment) {
  const std::string name = server.scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const std::string proxy = UpperElseLower(environment, name);
  if (proxy.empty() || server.host == "localhost") return std::nullopt;

  const std::string exemptions = "127.0.0.0/8,::1," + UpperElseLower(environment, "NO_PROXY");
  for (const auto entry : absl::StrSplit(exemptions, ',')) {
    if (Exempts(absl::AsciiStrToLower(absl::StripAsciiWhitespace(entry)), server)) return std::nullopt;
  }
  if (auto url = ParseUrl(proxy, "http")) return url;
  // The value can hold a password, so it is not shown.
  throw Error(
      fmt::format("{} is not a proxy's URL; write it as http://proxy.example:3128, or unset it", name));
}

}  // namespace podstall::kube
