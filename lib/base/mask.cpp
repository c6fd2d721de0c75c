#include "base/mask.h"

#include <absl/hash/hash.h>
#include <absl/strings/ascii.h>
#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <array>
#include <numeric>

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
  if (Contains(value, ": ")) return false;  // A policy's sentence, under a rule such as no-secrets.
  return !OneOf(name, {"token", "secret", "secrets", "Secret", "credentials", "auth", "authorization"}) ||
         LooksRandom(name, value);
}

// Every secret-looking name has one of these in it.
constexpr std::string_view kHints =
    "pass|pw|secret|token|key|auth|cred|salt|sig|cookie|sk|pin|otp|jwt|hmac|seed";

struct SecretPattern {
  SecretPattern(const std::string& pattern, decltype(&Always) test)
      : match(pattern, BytewiseOptions()), holds(test) {}
  RE2 match;  // Its two groups are a name, which may be empty, and the value.
  decltype(&Always) holds;
};

const auto& SecretPatterns() {
  static const std::string kQuoted = R"~(\\"[^"]*\\"|"(?:[^"\\]|\\.)*"|'[^']*')~";
  static const std::string kName = R"(([\w.-]*(?:)" + std::string(kHints) + R"()[\w.-]*))";
  static const std::array<SecretPattern, 18> kPatterns{{
      // A user may be a mail address, and a password may hold any character, so it runs to the last @.
      {R"~(://([^\s:/"']*):([^\s"]+)@)~",
       [](std::string_view user, std::string_view) {  // A probe's address is no user.
         return !Contains(user, ".") || user.find_first_not_of("0123456789.") != std::string_view::npos;
       }},
      // Whoever knows the address of one of these may post to it.
      {R"~((hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|\.office\.com/webhook\w*|)~"
       R"~(hooks\.zapier\.com/hooks|api\.telegram\.org)/([^\s"']+))~",
       Always},
      {R"~((-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----)((?:[^-]|-[^-])+))~", Always},
      // Tokens that begin with their issuer's mark.
      {R"~(()\b((?-i:(?:[sr]k_(?:live|test)_|whsec_|gh[opsur]_|github_pat_|glpat-|xox[abeprs]-|hvs\.)[\w-]{8,}|)~"
       R"~(A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w.-]{8,})))~",
       Always},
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

// The places of the patterns that may match, found in one pass over the text.
std::vector<int> PatternsIn(std::string_view text) {
  static const auto kAll = [] {
    RE2::Set all(BytewiseOptions(), RE2::UNANCHORED);
    for (const auto& pattern : SecretPatterns()) all.Add(pattern.match.pattern(), nullptr);
    all.Compile();
    return all;
  }();
  std::vector<int> places;
  if (RE2::Set::ErrorInfo error{}; !kAll.Match(text, &places, &error) && error.kind != RE2::Set::kNoError) {
    places.resize(SecretPatterns().size());
    std::iota(places.begin(), places.end(), 0);
  }
  std::ranges::sort(places);
  return places;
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
  static const RE2 kHarmless(R"(|true|false|\*+\W*|(?-i:\$[({]?[A-Z_][A-Z0-9_]*[)}]?))", BytewiseOptions());
  return RE2::FullMatch(value, kHarmless);
}

// Parts of `text`, which may overlap.
std::vector<std::string_view> FindSecrets(std::string_view text) {
  // Nearly all text has none of these, and is then read only once.
  static const RE2 kSign(
      std::string(kHints) +
          "|@|bearer|mysql|mariadb|-cli |curl "
          "|hook|telegram|_live_|_test_|whsec_|gh._|_pat_|glpat-|xox|hvs\\.|a[ks]ia|aiza|eyj",
      BytewiseOptions());
  std::vector<std::string_view> secrets;
  // Replicas have the same messages, at every decision. These are hashes of texts that held no secret.
  thread_local std::array<size_t, kRememberedTexts> clean{};
  const size_t hash = absl::HashOf(text);
  auto& remembered = clean.at(hash % clean.size());
  if (remembered == hash || !RE2::PartialMatch(text, kSign)) return secrets;
  for (const int place : PatternsIn(text)) {
    const auto& pattern = SecretPatterns().at(static_cast<size_t>(place));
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

// Random letters and digits change between the three sorts far more often than a name in camel case does.
bool IsRandomKey(std::string_view run) {
  constexpr size_t kChangesPerHundred = 45;
  const auto sort = [](char c) {
    return absl::ascii_isupper(c) ? 1 : absl::ascii_islower(c) ? 2 : absl::ascii_isdigit(c) ? 4 : 0;
  };
  size_t changes = 0;
  int seen = 0;
  for (int before = 0; const char c : run) {
    if (sort(c) == 0) continue;
    changes += before != 0 && sort(c) != before ? 1 : 0;
    seen |= before = sort(c);
  }
  return seen == (1 | 2 | 4) && changes * 100 >= run.size() * kChangesPerHundred;
}

}  // namespace

bool LooksSecret(std::string_view name) {
  static const RE2 kSecret(
      "passw(or)?d|passphrase|passcode|secret|token($|_|\\d)|credential|(api|access|private|auth|license)key|"
      "[a-z0-9]_keys?\\d*($|_)|requirepass|masterauth|(^|_)(pass|pwd?|creds|salt|p?sk|pin|otp|hmac)\\d*($|_)|"
      "(^|_)(auth|authorization|sig|signature|cookie|jwt|seed)_?\\d*$|(db|pg|root|admin|user|bind|store|key)"
      "pass($|_)|pwd?\\d*$",
      BytewiseOptions());
  static const RE2 kOnlyAbout(
      "_(file|path|dir|name|names|ref|url|uri|endpoint|host|port|enabled|ttl|timeout|type|length|stdin)$|"
      "(^|_)(public|topology|routing|partition|primary|sort|label)_key$|_key_(prefix|size|algorithm)$",
      BytewiseOptions());
  const auto words = SnakeCase(name);
  return RE2::PartialMatch(words, kSecret) && !RE2::PartialMatch(words, kOnlyAbout);
}

std::vector<std::string> SecretsIn(std::string_view text) {
  const auto secrets = FindSecrets(text);
  return {secrets.begin(), secrets.end()};
}

std::string MaskParts(std::string_view text, std::vector<std::string_view> parts) {
  std::ranges::sort(parts, {}, [](std::string_view part) { return part.data(); });
  std::string masked;
  size_t done = 0;
  for (const auto part : parts) {
    const auto start = static_cast<size_t>(part.data() - text.data());
    if (start > done || masked.empty()) masked.append(text.substr(done, start - done)).append(kMask);
    done = std::max(done, start + part.size());
  }
  return masked.append(text.substr(done));
}

std::string Masked(std::string_view text) { return MaskParts(text, FindSecrets(text)); }

std::string MaskedOutput(std::string_view text, std::span<const std::string> known) {
  static const RE2 kLongRun(R"([A-Za-z0-9+/_-]{20,})", RE2::Latin1);
  // The end of a log can begin within a private key.
  static const RE2 kRestOfKey(R"(^((?:[^-]|-[^-])+)-----END [A-Z ]*PRIVATE KEY)", RE2::Latin1);
  auto secrets = FindSecrets(text);
  re2::StringPiece found;
  if (Contains(text, "-----END ") && RE2::PartialMatch(text, kRestOfKey, &found))
    secrets.emplace_back(found.data(), found.size());
  for (size_t at = 0; kLongRun.Match(text, at, text.size(), RE2::UNANCHORED, &found, 1);
       at = static_cast<size_t>(found.end() - text.data())) {
    if (const std::string_view run(found.data(), found.size()); IsRandomKey(run)) secrets.push_back(run);
  }
  for (const auto& secret : known) {
    if (secret.size() < kShortestKnown) continue;
    for (size_t at = 0; (at = text.find(secret, at)) != std::string_view::npos; at += secret.size()) {
      const auto longer = text.substr(at, secret.size() + 1);  // As "postgresql" is for "postgres".
      if (longer == secret || !std::ranges::all_of(longer, absl::ascii_islower))
        secrets.push_back(text.substr(at, secret.size()));
    }
  }
  return MaskParts(text, std::move(secrets));
}

}  // namespace podstall
