#include "base/mask.h"

#include <absl/hash/hash.h>
#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace podstall {
namespace {

// A shorter one would also hide words and numbers that only happen to equal it.
constexpr size_t kShortestKnown = 6;
// Values within values are read again, but no more than this many times the text in all.
constexpr size_t kMostRereads = 4;
constexpr size_t kRememberedTexts = 256;

// Text from a container need not be UTF-8.
RE2::Options BytewiseOptions() {
  RE2::Options options(RE2::Latin1);
  options.set_case_sensitive(false);
  return options;
}

// DB_PASSWORD, db-password and dbPassword all become "db_password".
std::string SnakeCase(std::string_view name) {
  std::string words;
  char before = 0;
  for (const char c : name) {
    if (absl::ascii_isupper(c) && absl::ascii_islower(before)) words += '_';
    words += absl::ascii_isalnum(c) ? absl::ascii_tolower(c) : '_';
    before = c;
  }
  return words;
}

bool Always(std::string_view /*name*/, std::string_view /*value*/) { return true; }
bool IsNamedSecret(std::string_view name, std::string_view /*value*/) { return LooksSecret(name); }
bool LooksRandom(std::string_view /*name*/, std::string_view value) {
  return value.size() >= 12 && std::ranges::any_of(value, absl::ascii_isdigit) &&
         std::ranges::any_of(value, absl::ascii_isalpha);
}
// Errors read "failed to fetch token: EOF" and "secret: db-tls", and MySQL's end in "(using password: YES)".
bool IsSetting(std::string_view name, std::string_view value) {
  if (!LooksSecret(name) || OneOf(value, {"YES)", "NO)"})) return false;
  return !OneOf(name, {"token", "secret", "secrets", "Secret", "credentials", "auth", "authorization"}) ||
         LooksRandom(name, value);
}

// Every secret-looking name has one of these in it.
constexpr std::string_view kHints = "pass|pw|secret|token|key|auth|cred|salt|sig|cookie";

struct SecretPattern {
  SecretPattern(const std::string& pattern, decltype(&Always) test)
      : match(pattern, BytewiseOptions()), holds(test) {}
  RE2 match;  // Its two groups are a name, which may be empty, and the value.
  decltype(&Always) holds;
};

const auto& SecretPatterns() {
  static const std::string kQuoted = R"~(\\"[^"]*\\"|"(?:[^"\\]|\\.)*"|'[^']*')~";
  static const std::string kName = R"(([\w.-]*(?:)" + std::string(kHints) + R"()[\w.-]*))";
  static const std::array<SecretPattern, 15> kPatterns{{
      // A password may hold any character, so it runs to the last @.
      {R"~(://([^\s:/@"']*):([^\s"]+)@)~",
       [](std::string_view, std::string_view value) {
         static const RE2 kPortAndPath(R"(\d+/.*)", BytewiseOptions());  // https://host:5000/app@sha256:...
         return !RE2::FullMatch(value, kPortAndPath);
       }},
      {R"~(://()([^\s:/@"']+)@)~", LooksRandom},
      {R"~((https?)://([^\s:/@"']+)@)~", Always},  // Over HTTP, a user without a password is a token.
      {R"~(([\w.-]+):([^\s"]+)@(?:tcp[46]?|unix)\()~", Always},  // Go's MySQL driver.
      {R"~((?:^|[\s="'])([\w.-]+):([^\s"/:@]+)@[\w.-]+(?::\d{2,5}\b|/))~", Always},
      {R"~(jdbc:oracle:\w+:(\w+)/([^\s@"]+)@)~", Always},
      {kName + R"~( ?= ?()~" + kQuoted + R"~(|[^\s"'&;=][^\s"'&;]*))~", IsNamedSecret},
      {R"~((?:^|[\s"'\[])(--?[\w.-]+)["']?,? +()~" + kQuoted + R"~(|[^\s"'-][^\s"']*))~", IsNamedSecret},
      {kName + R"~(\\?["'] ?(?::|=>) ?()~" + kQuoted + R"~(|\d+))~", IsNamedSecret},
      {kName + R"~(: +()~" + kQuoted + R"~(|[^\s,}]+) *(?:[,}]|(?m:\r?$)))~", IsSetting},
      {R"~((authorization)\W+(?:bearer|basic|token) +([^\s"']+))~", Always},
      {R"~(\b(bearer) +([\w.~+/=-]+))~", LooksRandom},
      {R"~(\b(mysql|mariadb)[\w-]* (?:[^;|&\n]*? )??(?-i:-p)()~" + kQuoted + R"~(|[^\s"']+))~", Always},
      {R"~(\b(redis|valkey)-cli (?:[^;|&\n]*? )??-a +()~" + kQuoted + R"~(|[^\s"']+))~", Always},
      {R"~(\bcurl (?:[^;|&\n]*? )??(?:-u|--user) +["']?([^\s:]*):([^\s"']+))~", Always},
  }};
  return kPatterns;
}

std::string_view Unquoted(std::string_view value) {
  for (const std::string_view quote : {"\\\"", "\"", "'"}) {
    if (value.size() >= 2 * quote.size() && value.starts_with(quote) && value.ends_with(quote))
      return value.substr(quote.size(), value.size() - 2 * quote.size());
  }
  return value;
}

// $(DB_PASSWORD) stands for a secret and is none, and neither is a switch.
bool IsHarmless(std::string_view value) {
  static const RE2 kHarmless(R"(|true|false|\*+|(?-i:\$[({]?[A-Z_][A-Z0-9_]*[)}]?))", BytewiseOptions());
  return RE2::FullMatch(value, kHarmless);
}

// Parts of `text`, which may overlap.
std::vector<std::string_view> FindSecrets(std::string_view text) {
  // Nearly all text has none of these, and is then read only once.
  static const RE2 kSign(std::string(kHints) + "|@|bearer|mysql|mariadb|-cli |curl ", BytewiseOptions());
  std::vector<std::string_view> secrets;
  // Replicas have the same messages, at every decision. These are hashes of texts that held no secret.
  thread_local std::array<size_t, kRememberedTexts> clean{};
  const size_t hash = absl::HashOf(text);
  auto& remembered = clean.at(hash % clean.size());
  if (remembered == hash || !RE2::PartialMatch(text, kSign)) return secrets;
  for (const auto& pattern : SecretPatterns()) {
    std::array<re2::StringPiece, 3> groups;
    size_t rereads = kMostRereads * text.size();
    for (size_t at = 0;
         pattern.match.Match(text, at, text.size(), RE2::UNANCHORED, groups.data(), groups.size());) {
      const std::string_view name(groups[1].data(), groups[1].size());
      const auto value = Unquoted({groups[2].data(), groups[2].size()});
      const auto start = static_cast<size_t>(value.data() - text.data());
      const bool is_tag = text.substr(start + value.size()).starts_with("@sha256:");
      const bool secret =
          value.size() > rereads || (!is_tag && !IsHarmless(value) && pattern.holds(name, value));
      if (!secret) rereads -= value.size();
      if (secret) secrets.push_back(value);
      // A harmless value can hold a secret one, as in OPTS="-Dpassword=x", so it is read again.
      at = start + (secret ? value.size() : 0);
    }
  }
  if (secrets.empty()) remembered = hash;
  return secrets;
}

}  // namespace

bool LooksSecret(std::string_view name) {
  static const RE2 kSecret(
      "passw(or)?d|passphrase|secret|token($|_)|credential|(api|access|private|auth)key|[a-z0-9]_key$|"
      "requirepass|"
      "masterauth|(^|_)(pass|pwd?|auth|authorization|creds|salt|sig|signature|cookie)$|(db|pg)pass$",
      BytewiseOptions());
  static const RE2 kOnlyAbout(
      "_(file|path|dir|name|names|ref|url|uri|endpoint|host|port|enabled|ttl|timeout|type|length|stdin)$|"
      "(^|_)(public|topology|routing|partition|primary|sort|label)_key$",
      BytewiseOptions());
  const auto words = SnakeCase(name);
  return RE2::PartialMatch(words, kSecret) && !RE2::PartialMatch(words, kOnlyAbout);
}

std::vector<std::string> SecretsIn(std::string_view text) {
  const auto secrets = FindSecrets(text);
  return {secrets.begin(), secrets.end()};
}

std::string Masked(std::string_view text, std::span<const std::string> known) {
  auto secrets = FindSecrets(text);
  for (const auto& secret : known) {
    if (secret.size() < kShortestKnown) continue;
    for (size_t at = 0; (at = text.find(secret, at)) != std::string_view::npos; at += secret.size())
      secrets.push_back(text.substr(at, secret.size()));
  }
  std::ranges::sort(secrets, {}, [](std::string_view secret) { return secret.data(); });
  std::string masked;
  size_t done = 0;
  for (const auto secret : secrets) {
    const auto start = static_cast<size_t>(secret.data() - text.data());
    if (start >= done) masked.append(text.substr(done, start - done)).append(kMask);
    done = std::max(done, start + secret.size());
  }
  return masked.append(text.substr(done));
}

}  // namespace podstall
