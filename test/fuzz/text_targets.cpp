#include <algorithm>
#include <cstdint>
#include <cwchar>
#include <locale>

#include "base/error.h"
#include "base/text.h"
#include "config/config.h"
#include "diagnosis/patterns.h"
#include "model/quantity.h"
#include "targets.h"

namespace podstall::fuzz {
namespace {

bool IsPrintable(std::string_view text) { return Printable(text) == text; }

// By the standard library's decoder, which shares no code with Printable.
bool IsUtf8(std::string_view text) {
  const auto& decoder =
      std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const std::u8string bytes(text.begin(), text.end());
  std::mbstate_t state{};
  return decoder.length(state, bytes.data(), bytes.data() + bytes.size(), bytes.size()) == std::ssize(bytes);
}

// The one word that a POSIX shell makes of `quoted`.
std::string Unquote(std::string_view quoted) {
  std::string word;
  bool within = false;
  for (size_t at = 0; at < quoted.size(); ++at) {
    if (quoted[at] == '\'') {
      within = !within;
    } else if (!within && quoted[at] == '\\') {
      word += quoted.at(++at);
    } else {
      Expect(within || !Contains(" \"$`|&;<>()*?[]{}~#!", quoted.substr(at, 1)), "shell syntax is quoted");
      word += quoted[at];
    }
  }
  Expect(!within, "quotes are closed");
  return word;
}

std::optional<model::Selector> TrySelector(std::string_view text) {
  try {
    return model::Selector(text);
  } catch (const Error& error) {
    Expect(IsPrintable(error.what()), "an error is one printable line");
    return std::nullopt;
  }
}

}  // namespace

void CheckConfig(std::string_view input) {
  try {
    const config::Config config = config::Parse(std::string(input), "c.yaml");
    Expect(config.writes.per_second > 0 && config.writes.burst > 0, "writes can be made");
    Expect(TrySelector(config.selector).has_value(), "the selector is valid");
    for (const std::string& name : config.watch_namespaces) {
      Expect(!name.empty() && name.find_first_of("/*?%. ") == std::string::npos, "a namespace fits a URL");
    }
  } catch (const Error& error) {
    const std::string_view line = error.what();
    Expect(IsPrintable(line), "an error is one printable line");
    Expect(line.starts_with("c.yaml:") && line[7] >= '1' && line[7] <= '9', "an error has a place");
    Expect(Contains(line, "; "), "an error has a fix");
  }
}

void CheckMessage(std::string_view input) {
  using namespace diagnosis;
  const Patterns patterns;
  for (size_t i = 0; i < kSourceCount; ++i) {
    const Match match = patterns.Classify(static_cast<Source>(i), input);
    Expect(IsPrintable(match.subject) && IsPrintable(match.detail), "names are printable");
  }
  const SchedulerVerdict verdict = ReadSchedulerMessage(input, patterns);
  const Holder holder = HolderOf(verdict.match.cause);
  Expect(holder == Holder::kScheduler || holder == Holder::kStorage,
         "the scheduler or storage holds the Pod");
  Expect(IsPrintable(verdict.summary) && Contains(verdict.summary, verdict.reason),
         "the reason is in the summary");
  Expect(verdict.nodes >= 0, "a count is not negative");
  const auto with_tail = ReadSchedulerMessage(
      verdict.summary + ". preemption: 0/9 nodes are available: 9 cannot allocate all claims.", patterns);
  Expect(with_tail.match.cause == verdict.match.cause || verdict.summary.ends_with("preemption:"),
         "the preemption tail decides nothing");
}

void CheckPrintable(std::string_view input) {
  const std::string text = Printable(input);
  Expect(IsUtf8(text), "valid UTF-8");
  Expect(std::ranges::none_of(text, [](unsigned char c) { return c < ' ' || c == 0x7F; }), "no controls");
  Expect(Printable(text) == text, "a second pass changes nothing");
  Expect(Unquote(ShellQuote(input)) == text, "a shell reads the quoted word back");

  const size_t limit = input.empty() ? 0 : static_cast<unsigned char>(input.back());
  const std::string cut = Printable(input, limit);
  Expect(cut.size() <= limit && IsUtf8(cut), "cut at a character, within the limit");
  Expect(text.size() > limit || cut == text, "what fits is not cut");
}

void CheckQuantity(std::string_view input) {
  using model::Quantity;
  const auto quantity = Quantity::Parse(input);
  if (!quantity) return;
  Expect(Quantity::Parse(quantity->AsCores()) == quantity, "cores read back");
  Expect(Quantity::Parse(quantity->AsBytes()) == quantity, "bytes read back");
  if (*quantity < Quantity()) return;
  Expect(Quantity::FromUnits(quantity->Units()) >= *quantity, "units round up");
  Expect(Quantity::FromUnits(quantity->Units() - 1) < *quantity, "by less than one");
}

void CheckSelector(std::string_view input) {
  const auto selector = TrySelector(input);
  if (!selector || selector == model::Selector()) return;
  const auto narrower = TrySelector(std::string(input) + " , tier=web");
  Expect(narrower.has_value(), "a valid selector can be extended");
  for (const model::StringMap& labels : {model::StringMap{},
                                         {{"tier", "web"}},
                                         {{"app", "db"}, {"n", "5"}, {"tier", "web"}},
                                         {{"tier", ""}}}) {
    Expect(narrower->Matches(labels) == (selector->Matches(labels) && model::Get(labels, "tier") == "web"),
           "a comma means and");
  }
}

void CheckTime(std::string_view input) {
  if (const auto duration = ParseDuration(input)) {
    Expect(*duration >= 0s && *duration <= 24h * 36500, "a duration is in range");
    const auto shown = ParseDuration(FormatDuration(*duration));
    Expect(shown && *shown <= *duration && *shown * 2 >= *duration, "it is shown rounded down");
  }
  if (const auto time = ParseTime(input)) {
    Expect(ParseTime(FormatMicroTime(*time)) == time, "a time reads back");
  }
}

}  // namespace podstall::fuzz
