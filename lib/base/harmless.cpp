#include "base/harmless.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/mask.h"
#include "base/text.h"

namespace podstall {
namespace {

constexpr size_t kLongestPlainWord = 20;

bool Is(std::string_view text, const LazyRE2& shape) {
  return RE2::FullMatch({text.data(), text.size()}, *shape);
}

// Names of files and programs also end in a version, as python3 does.
bool IsMadeOfWords(std::string_view text) {
  static const LazyRE2 kName{R"([\w./+~-]+)"};
  static const LazyRE2 kVersioned{R"([a-z]{1,12}\d{1,2})"};
  return Is(text, kName) &&
         std::ranges::all_of(RunsOf(text), [](auto run) { return IsWord(run) || Is(run, kVersioned); });
}

// debug, INFO, db-primary, us-east-1, db2.
bool IsPlainWord(std::string_view text) {
  static const LazyRE2 kPlain{R"((?:[A-Z]?[a-z]{1,12}|[A-Z]{1,8}|[a-z]{1,3}\d{1,2}))"
                              R"((?:[_-](?:[a-z]{1,12}|[A-Z]{1,3}|v\d))?(?:[_-]\d{1,2}[a-z]?)?)"};
  return text.size() <= kLongestPlainWord && Is(text, kPlain);
}

// Without a name, a longer number could be a PIN.
bool IsAmount(std::string_view text, bool named) {
  static const LazyRE2 kAmount{
      R"(-?(?:\d{1,5}(?:\.\d{1,3})?(?:[KMGTP]i?B?|[kmg]b?|[num]?s|[hd%])?|(?:\d{1,3}[hms]){2,3})|)"
      R"(v?\d{1,4}(?:\.\d{1,4}){1,3})"};
  static const LazyRE2 kNumber{R"(\d{1,10})"};
  return Is(text, kAmount) || (named && Is(text, kNumber));
}

// One label is a host only with a port, or where `expected`.
bool IsHost(std::string_view text, bool expected) {
  static const LazyRE2 kHost{
      R"((?:(?:[a-z0-9][a-z0-9-]*\.)+[a-z]{2,12}\.?|\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-f:]+\])(?::\d{1,5})?|)"
      R"((?:[a-z][a-z0-9.-]*|[+*])?:\d{2,5})"};
  static const LazyRE2 kLabels{R"([a-z][a-z0-9.-]*)"};
  return Is(text, kHost) || (expected && Is(text, kLabels) && IsMadeOfWords(text));
}

// user:password has the shape of an image too, so the tag must be a version, or the name have a registry.
bool IsImage(std::string_view text) {
  static const LazyRE2 kImage{
      R"((?:[a-z][a-z0-9._/-]*:(?:latest|v?\d+(?:\.\d+)+(?:-[a-z]+[\d.]*)*)|)"
      R"([a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d+)?/[a-z0-9._/-]+:[\w.-]+)(?:@sha256:[0-9a-f]{64})?)"};
  return Is(text, kImage);
}

bool IsReference(std::string_view text) {
  static const LazyRE2 kReference{R"(\$(?:[A-Z_][A-Z_]*\d?|\(\w+\)|\{\w+\}))"};
  return Is(text, kReference);
}

bool IsFile(std::string_view text) {
  std::string folders(text);
  absl::StrReplaceAll({{":/", "/"}}, &folders);  // As in PATH.
  return (text.starts_with('/') || text.starts_with("./")) && IsMadeOfWords(folders);
}

// A network, a time zone, a locale, a schedule, a cloud's resource, or a dotted name such as a Java class.
bool IsSetting(std::string_view text) {
  static const LazyRE2 kSetting{
      R"(\d{1,3}(?:\.\d{1,3}){3}/\d{1,2}|[A-Z][a-z]{2,9}/[A-Z][a-z]+(?:_[A-Z][a-z]+)?|)"
      R"([a-z]{2}_[A-Z]{2}(?:\.UTF-8)?|(?:(?:[*?]|\d\d?|[A-Z]{3})[ /,-]){4,20}(?:[*?]|\d\d?|[A-Z]{3})|)"
      R"(arn:aws[a-z-]*:[\w-]+:[\w-]*:\d*:[\w/:.-]+)"};
  static const LazyRE2 kDotted{R"([a-z]+(?:\.\w+)+)"};
  return Is(text, kSetting) || (Is(text, kDotted) && std::ranges::all_of(RunsOf(text), IsWord));
}

// Or another thing whose name is several words.
bool NamesHost(std::string_view name) {
  static const LazyRE2 kHostName{
      "(?i)host|addr|server|service|endpoint|broker|upstream|namespace|bucket|queue|topic|cluster|database|^-"
      "(?:h|n|z|zv|vz)$"};
  return RE2::PartialMatch({name.data(), name.size()}, *kHostName);
}

// How much its place says about a value.
enum class Place : uint8_t { kUnknown, kNamed, kHost, kSecret };

Place PlaceOf(std::string_view name) {
  if (LooksSecret(name)) return Place::kSecret;
  if (NamesHost(name)) return Place::kHost;
  return name.size() == 2 && name.starts_with('-') ? Place::kUnknown : Place::kNamed;
}

bool IsHarmlessItem(std::string_view item, Place place) {
  // As in hyper=debug, or InPlaceResize=true.
  if (const auto equals = item.find('='); equals != std::string_view::npos) {
    const auto name = item.substr(0, equals);
    if (place == Place::kUnknown || !IsMadeOfWords(name) || LooksSecret(name)) return false;
    item.remove_prefix(equals + 1);
  }
  return IsAmount(item, place != Place::kUnknown) || IsHost(item, place == Place::kHost) || IsImage(item) ||
         IsFile(item) || IsSetting(item) || (place != Place::kUnknown && IsPlainWord(item));
}

class Sieve {
 public:
  Harmless result;

  void Value(std::string_view value, Place place) {
    if (value.empty() || IsReference(value)) return Show(value);
    if (place == Place::kSecret) return Hide(value, /*named=*/true);
    if (Url(value)) return;
    if (IsSetting(value)) return Show(value);
    if (value.starts_with('-') && !value.starts_with("---") && !IsAmount(value, /*named=*/true) &&
        !std::exchange(in_options_, true)) {
      Script(value);  // As in JAVA_OPTS.
      in_options_ = false;
      return;
    }
    for (auto rest = value;;) {  // A list is as harmless as its items.
      const auto comma = rest.find(',');
      if (!IsHarmlessItem(rest.substr(0, comma), place)) return Hide(value);
      if (comma == std::string_view::npos) return Show(value);
      rest.remove_prefix(comma + 1);
    }
  }

  // Up to the first folder that is no word, as in a webhook's address. Nothing of the query.
  void Path(std::string_view path) {
    const auto query = std::min(path.find_first_of("?#;"), path.size());
    size_t end = 0;
    while (end < query) {
      const auto next = std::min(path.find('/', end + 1), query);
      const auto folder = path.substr(end, next - end);
      if (!IsMadeOfWords(folder) || std::ranges::any_of(folder, absl::ascii_isupper)) break;
      end = next;
    }
    Show(path.substr(0, end));
    if (end == path.size()) return;
    if (Contains("/?#;", path.substr(end, 1))) Show(path.substr(end++, 1));
    Hide(path.substr(end));
  }

  void Command(std::span<const std::string> words) {
    bool script_is_next = true;  // With `sh -c` as the command, it is the first of the args.
    for (const auto& word : words) {
      static const LazyRE2 kScriptFlag{R"(-[a-z]{0,4}c)"};
      if (&word != words.data()) Show(" ");
      if (script_is_next && flag_ != Place::kSecret && word.find_first_of(" \t\n;") != std::string::npos) {
        Script(word);
      } else {
        Word(word);
      }
      script_is_next = Is(word, kScriptFlag);
    }
  }

 private:
  void Show(std::string_view text) { result.text += text; }

  void Hide(std::string_view part, bool named = false) {
    result.hidden.push_back({std::string(part), named});
    if (result.text.ends_with(std::string(kMask) + " ")) {
      result.text.pop_back();
    } else {
      result.text += kMask;
    }
  }

  // A user or a password may hold any character, so the host begins after the last @.
  bool Url(std::string_view url) {
    static const LazyRE2 kScheme{R"(^((?:jdbc:)?[a-z][a-z0-9+]{1,19}://))"};
    std::string scheme;
    if (!RE2::PartialMatch({url.data(), url.size()}, *kScheme, &scheme)) return false;
    Show(scheme);
    url.remove_prefix(scheme.size());
    if (const auto at = url.rfind('@'); at != std::string_view::npos) {
      const auto colon = url.substr(0, at).find(':');
      const bool user = colon != std::string_view::npos && (colon == 0 || IsPlainWord(url.substr(0, colon)));
      const size_t start = user ? colon + 1 : 0;
      Show(url.substr(0, start));
      Value(url.substr(start, at - start), Place::kSecret);
      Show("@");
      url.remove_prefix(at + 1);
    }
    const auto host = url.substr(0, url.find_first_of("/?#;"));
    if (host.empty() || IsHost(host, /*expected=*/true) || IsReference(host)) {
      Show(host);
      Path(url.substr(host.size()));
    } else {
      Hide(url);
    }
    return true;
  }

  void Script(std::string_view script) {
    static const LazyRE2 kToken{R"((\s*)([;|&()<>]+|(?:\$\(\w+\)|[^\s"';|&()<>]|"[^"]*"?|'[^']*'?)+))",
                                RE2::Latin1};
    StartCommand();
    re2::StringPiece rest(script.data(), script.size());
    for (std::string space, token; RE2::Consume(&rest, *kToken, &space, &token);) {
      const bool goes_on = Contains(space, "\n") && continued_;
      continued_ = token == "\\";
      if (Contains(space, "\n") && !goes_on) {
        if (words_ > 0) Show(";");
        StartCommand();
      }
      if (!space.empty() && !continued_) Show(" ");
      if (continued_) continue;
      if (token.find_first_of(";|&()<>") != 0) {
        Word(token);
        continue;
      }
      Show(token);
      if (Contains(token, "<<")) return Hide({rest.data(), rest.size()});  // A document follows.
      if (token.find_first_of("<>") == std::string::npos) StartCommand();
    }
  }

  void StartCommand() {
    words_ = 0;
    flag_.reset();
    program_.clear();
  }

  void Word(std::string_view word) {
    const auto flag = std::exchange(flag_, std::nullopt);
    const bool quoted = word.size() >= 2 && Contains("\"'", word.substr(0, 1)) && word.back() == word.front();
    if (quoted) word = word.substr(1, word.size() - 2);
    const bool secret = flag == Place::kSecret && !word.starts_with("--");
    if (!secret && (Setting(word) || Flag(word))) return;
    if (flag) return Value(word, *flag);
    if (words_ == 0 && OneOf(word, {"if", "then", "else", "until", "while", "do", "exec", "!"}))
      return Show(word);
    const size_t position = words_++;
    // An interpreter's script has a subcommand of its own.
    const bool script =
        position == 1 && (word.ends_with(".py") || word.ends_with(".sh") || word.ends_with(".js"));
    if (script) --words_;
    if ((position == 0 || script) && !quoted && IsProgram(word)) {
      program_ = word.substr(word.rfind('/') + 1);
      Show(word);
    } else {
      // A subcommand or a host follows the program. Later words, as in `add-user NAME PASSWORD`, have no
      // name.
      const bool named = position == 1 && !quoted && !OneOf(program_, {"", "echo", "printf"});
      Value(word, named && IsPlainWord(word) ? Place::kNamed : Place::kUnknown);
    }
    if (IsPlainWord(word) && LooksSecret(word)) flag_ = Place::kSecret;
  }

  static bool IsProgram(std::string_view word) {
    static const LazyRE2 kProgram{R"([a-z][a-z0-9]*(?:[._-][a-z0-9]+){0,2})"};
    return IsFile(word) || (Is(word, kProgram) && IsMadeOfWords(word));
  }

  // NAME=VALUE or --name=VALUE.
  bool Setting(std::string_view word) {
    const auto equals = word.find('=');
    const auto name = word.substr(0, equals);
    if (equals == std::string_view::npos || IsGluedPassword(name)) return false;
    if (!IsMadeOfWords(name.substr(name.starts_with("-XX:") ? 4 : 0))) return false;
    auto value = word.substr(equals + 1);
    if (!name.starts_with('-') && value.find_first_not_of('=') == std::string_view::npos)
      return false;  // Base64.
    Show(word.substr(0, equals + 1));
    if (value.size() >= 2 && Contains("\"'", value.substr(0, 1)) && value.back() == value.front())
      value = value.substr(1, value.size() - 2);
    Value(value, PlaceOf(name));
    return true;
  }

  static bool IsGluedPassword(std::string_view word) {
    return word.size() > 2 && word.starts_with("-p") && !OneOf(word, {"-port", "-path", "-password"});
  }

  bool Flag(std::string_view word) {
    static const LazyRE2 kFlag{
        R"(--?|--?[a-z][a-z0-9._-]*|-[A-Za-z]{1,3}|-X(?:m[snx]|ss)\d+[kmgKMG]|-XX:[+-]\w+)"};
    if (IsGluedPassword(word)) {
      Show("-p");
      Hide(word.substr(2), /*named=*/true);
      return true;
    }
    if (!Is(word, kFlag) || !(word.starts_with("-X") || word.size() <= 4 || IsMadeOfWords(word)))
      return false;
    Show(word);
    // These are the password of many a program, and the port or the folder of others.
    const bool password = OneOf(word, {"-p", "-P", "-a", "-w"});
    const bool other = OneOf(program_, {"mkdir", "nc", "httpd", "psql", "pg_isready"}) ||
                       (word == "-p" && program_ == "redis-cli") || (word == "-P" && program_ == "mysql");
    if (word.size() <= 2 || !word.starts_with("-X"))
      flag_ = password && !other ? Place::kSecret : PlaceOf(word);
    if (word.ends_with('c') && program_.ends_with("sh")) StartCommand();
    return true;
  }

  size_t words_ = 0;           // Of the present command, without its flags.
  std::string program_;        // Empty if it is hidden.
  std::optional<Place> flag_;  // Of the next word, if that follows a flag.
  bool in_options_ = false;
  bool continued_ = false;  // The last token was a backslash, which joins two lines.
};

}  // namespace

bool IsPublicHeader(std::string_view name) {
  return OneOf(absl::AsciiStrToLower(std::string(name)),
               {"host", "accept", "content-type", "user-agent", "x-forwarded-proto"});
}

bool IsWord(std::string_view run) {
  static const LazyRE2 kWord{
      R"([a-z]{1,20}|[A-Z]{1,12}|\d{1,10}[A-Za-z]{0,2}|[A-Za-z]{1,3}\d{1,3}[a-z]?|(?:\d{1,3}[hms]){2,3}|)"
      R"(v\d(?:alpha|beta)\d|0x[0-9a-f]{1,8}|)"
      R"((?:At|In|Is|No|On|Up)?[A-Z]{0,5}[a-z]{2,14})"
      R"((?:[A-Z]{1,5}[a-z]{2,14}|As|At|By|Id|In|Is|No|Of|On|Or|To|Up)*(?:[A-Z]{2,5}s?)?)"};
  return Is(run, kWord);
}

std::vector<std::string_view> RunsOf(std::string_view text) {
  const auto in_run = [](char c) { return absl::ascii_isalnum(c) || !absl::ascii_isascii(c); };
  std::vector<std::string_view> runs;
  for (const auto* start = text.begin(); (start = std::find_if(start, text.end(), in_run)) != text.end();) {
    const auto* end = std::find_if_not(start, text.end(), in_run);
    std::string_view run(start, end);
    if (start != text.begin() && *(start - 1) == '\\') {
      const size_t escape = run.starts_with("u00") ? 5 : run.starts_with("x0") ? 3 : 0;
      run.remove_prefix(std::min(run.size(), Contains("nrt", run.substr(0, 1)) ? 1 : escape));
    }
    if (!run.empty()) runs.push_back(run);
    start = end;
  }
  return runs;
}

Harmless HarmlessValue(std::string_view name, std::string_view value) {
  Sieve sieve;
  sieve.Value(value, PlaceOf(name));
  return std::move(sieve.result);
}

Harmless HarmlessCommand(std::span<const std::string> words) {
  Sieve sieve;
  sieve.Command(words);
  return std::move(sieve.result);
}

Harmless HarmlessPath(std::string_view path) {
  Sieve sieve;
  sieve.Path(path);
  return std::move(sieve.result);
}

}  // namespace podstall
