#include <catch2/catch.hpp>

#include "base/file.h"
#include "base/text.h"
#include "base/time.h"

using namespace podstall;
using namespace std::string_literals;

TEST_CASE("durations are read as Go writes them") {
  CHECK(ParseDuration("90s") == 90s);
  CHECK(ParseDuration("1h30m") == 90min);
  CHECK(ParseDuration("1.5h") == 90min);
  CHECK(ParseDuration("2d") == 48h);
  CHECK(ParseDuration("250ms") == 250ms);
  CHECK(ParseDuration("0") == 0s);
  for (const char* bad : {"", "5", "m", "-5m", "5 m", "5min", "1..5s", ".s", "1e3s", "5m3", "99999999d"}) {
    INFO(bad);
    CHECK_FALSE(ParseDuration(bad));
  }
}

TEST_CASE("durations are shown in two units") {
  CHECK(FormatDuration(-3s) == "0s");
  CHECK(FormatDuration(450ms) == "450ms");
  CHECK(FormatDuration(45900ms) == "45s");
  CHECK(FormatDuration(250s) == "4m10s");
  CHECK(FormatDuration(2h + 5min + 7s) == "2h5m");
  CHECK(FormatDuration(72h + 5min) == "3d");
}

TEST_CASE("times are RFC 3339") {
  const auto time = ParseTime("2026-01-01T02:00:00.25+01:00");
  REQUIRE(time);
  CHECK(FormatTime(*time) == "2026-01-01T01:00:00Z");
  CHECK(FormatMicroTime(*time) == "2026-01-01T01:00:00.250000Z");
  for (const char* bad :
       {"", "2026-01-01", "2026-01-01T01:00:00", "infinite-future", "99999-01-01T01:00:00Z"}) {
    INFO(bad);
    CHECK_FALSE(ParseTime(bad));
  }
}

TEST_CASE("a time in the API's own form is the same as with an offset") {
  for (const std::string time :
       {"2024-02-29T23:59:59", "2026-02-29T00:00:00", "1969-12-31T01:02:03", "2026-06-30T23:59:60",
        "2026-13-01T00:00:00", "2026-01-00T00:00:00", "2026-01-01T24:00:00", "2026-01-01T00:60:00",
        "0000-01-01T00:00:00", "9999-12-31T23:59:59", "2026-01-01T0a:00:00"}) {
    INFO(time);
    for (const char* fraction : {"", ".", ".5", ".999", ".123987654", ".12x", ",123"})
      CHECK((ParseTime(time + fraction + "Z") == ParseTime(time + fraction + "+00:00")));
  }
}

TEST_CASE("printable text is one line of valid UTF-8 without escapes") {
  CHECK(Printable("a\nb\tc") == "a b c");
  CHECK(Printable("\x1b[1;31mred\x1b[0m") == "red");
  CHECK(Printable("\x1b]0;title\x07") == "\uFFFD]0;title\uFFFD");
  CHECK(Printable("\xff\xc0\xaf\xed\xa0\x80") == "\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD");
  CHECK(Printable("\xc2\x9b") == "\uFFFD");
  CHECK(Printable("żółć 😀") == "żółć 😀");
  CHECK(Printable("żżżż", 8) == "żżżż");
  CHECK(Printable("żżżż", 6) == "ż...");
}

TEST_CASE("shell words are quoted unless they are plain") {
  CHECK(ShellQuote("shop/api:1.4") == "shop/api:1.4");
  CHECK(ShellQuote("") == "''");
  CHECK(ShellQuote("a'; $(id)") == "'a'\\''; $(id)'");
}

TEST_CASE("globs match whole names") {
  CHECK(GlobMatch("team-*", "team-a"));
  CHECK_FALSE(GlobMatch("team", "team-a"));
}

TEST_CASE("saved text becomes UTF-8") {
  CHECK(ToUtf8("\xEF\xBB\xBF{}") == "{}");
  CHECK(ToUtf8("\xFF\xFE{\0\x3D\xD8\x00\xDE"s) == "{😀");
  CHECK(ToUtf8("\xFE\xFF\0{\0}"s) == "{}");
  CHECK(ToUtf8("\xFF\xFE{\0\x3D\xD8}\0"s) == "{\uFFFD}");
  CHECK(ToUtf8("\xFF\xFE{\0\x3D\xD8\x00"s) == "{\uFFFD");
}

TEST_CASE("a number is the whole text, and fits its type") {
  CHECK(ParseNumber<int>("-12") == -12);
  CHECK(ParseNumber<int>("1f", 16) == 31);
  CHECK(ParseNumber<double>("1e+06") == 1e6);
  CHECK_FALSE(ParseNumber<uint16_t>("65536"));
  for (const char* bad : {"", " 1", "1s", "nan", "inf", "1e999"}) CHECK_FALSE(ParseNumber<double>(bad));
}

TEST_CASE("a file that cannot be read is named with the reason") {
  CHECK_THROWS_WITH(ReadFile("no/such", 10), "no/such: No such file or directory");
  CHECK_THROWS_WITH(ReadFile("lib", 10), "lib: Is a directory");
  CHECK_THROWS_WITH(ReadFile("LICENSE", 10), "LICENSE: larger than the limit of 10 bytes");
}
