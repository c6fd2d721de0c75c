#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "files/files.h"
#include "model/decode.h"

namespace podstall::files {
namespace {

struct Reading {
  std::string refusal;
  Saved saved;
};

Reading ReadingOf(std::string_view bytes) {
  try {
    return {"", ReadBytes(bytes)};
  } catch (const Error& error) {
    return {error.what()};
  }
}

using Names = std::vector<std::string>;

Names NamesOf(const Saved& saved) {
  Names names;
  for (const auto& pod : saved.snapshot.pods) names.push_back(pod.meta.name);
  return names;
}

std::string ReadyPod(std::string_view name, std::string_view more = "") {
  return fmt::format(R"({{"kind": "Pod", "metadata": {{"name": "{0}", "uid": "{0}",
   "labels": {{"b": "}}\"{{\\", "a": "1"}}{1}}}, "spec": {{"nodeName": "n"}},
   "status": {{"phase": "Running", "startTime": "2026-01-02T03:04:05Z",
     "conditions": [{{"type": "Ready", "status": "True"}}]}}}})",
                     name, more);
}

std::string ListOf(const std::string& items) {
  return "{\n \"apiVersion\": \"v1\",\n \"items\": [\n  " + items + "\n ],\n \"kind\": \"List\"\n}\n";
}

std::string SeveralDocuments() {
  return "Warning: slow\n" + ListOf(ReadyPod("a") + ",\n  " + ReadyPod("b") + ",\n" + ReadyPod("c")) +
         ReadyPod("d") + "\n[" + ReadyPod("e") + ", " + ReadyPod("a", R"(, "generation": 2)") + "]\n" +
         "==== START logs for container c of pod default/a ====\n{\n" +
         "==== END logs for container c of pod default/a ====\n" + ListOf(ReadyPod("f"));
}

TEST_CASE("real objects are the same in a List, one after another, and as YAML") {
  std::string items, documents, yaml;
  size_t pods = 0;
  for (const auto& entry : std::filesystem::directory_iterator("test/data/objects")) {
    if (entry.path().extension() != ".json") continue;
    const auto text = nlohmann::json::parse(ReadFile(entry.path(), SIZE_MAX)).dump(2);
    items += (items.empty() ? "" : ",") + text;
    documents += text;
    yaml += "---\n" + text + "\n";
    pods += entry.path().filename().string().starts_with("pod-") ? 1 : 0;
  }
  const auto listed = ReadBytes(ListOf(items));
  CHECK(listed.snapshot.pods.size() == pods);
  const auto content = [](const Saved& saved) {
    const auto& all = saved.snapshot;
    return std::tie(all.pods, all.events, all.nodes, all.workloads, all.others, all.complete, saved.notes,
                    saved.newest, saved.max_quiet);
  };
  CHECK((content(ReadBytes(documents)) == content(listed)));
  CHECK((content(ReadBytes(yaml)) == content(listed)));
}

TEST_CASE("a stream that is cut off anywhere says so, and keeps the objects that are whole") {
  const auto text = SeveralDocuments();
  CHECK(NamesOf(ReadBytes(text)) == Names{"a", "b", "c", "d", "e", "f"});
  const size_t second = text.rfind('{', text.find(R"("kind": "Pod", "metadata": {"name": "d")"));
  for (size_t size = second + 1; size < text.find("]\n===="); ++size) {
    const auto part = text.substr(0, size);
    if (size >= second + ReadyPod("d").size() && size <= second + ReadyPod("d").size() + 1) continue;
    INFO(part);
    const auto saved = ReadBytes(part);
    const auto line = 1 + std::ranges::count(part.substr(0, size - 1), '\n');
    REQUIRE(saved.notes.size() == 1);
    REQUIRE_THAT(saved.notes[0], Catch::StartsWith(fmt::format(
                                     "Skipped cut off: the JSON ends unfinished at line {};", line)));
    REQUIRE(saved.snapshot.pods.size() == 3U + Contains(part, ReadyPod("d")) + Contains(part, ReadyPod("e")));
  }
}

TEST_CASE("a list with a wrong character is refused as JSON exactly if it is none, and at the right line") {
  constexpr std::string_view kCharacters = "{}[]\",:\\\n x1/";
  const auto good = ListOf(ReadyPod("a") + ",\n  " + ReadyPod("b", "/* } */") + ", // ]\n" + ReadyPod("c"));
  std::mt19937 random(1);
  for (size_t at = good.find("apiVersion"); at < good.size() * 3; ++at) {
    auto text = good;
    if (at % good.size() < good.find("apiVersion")) continue;
    text.replace(at % good.size(), random() % 2, random() % 4 == 0 ? 0 : 1,
                 kCharacters[random() % kCharacters.size()]);
    INFO(text);
    const auto reading = ReadingOf(text);
    const auto said = reading.refusal + Join(reading.saved.notes, "\n");
    try {
      std::ignore = nlohmann::json::parse(text, nullptr, true, /*ignore_comments=*/true);
      REQUIRE_THAT(said, !Catch::Contains("JSON"));
    } catch (const nlohmann::json::parse_error& error) {
      if (error.byte + 3 > text.size() || Contains(error.what(), "comment") ||
          Contains(error.what(), "end of input"))
        continue;
      const auto line = 1 + std::ranges::count(text.substr(0, error.byte - 1), '\n');
      REQUIRE_THAT(said, Catch::Contains(fmt::format("line {}: not valid JSON", line)));
    }
  }
}

TEST_CASE("values that the API server would not write are read as Kubernetes reads them") {
  const auto meta = [](const std::string& odd) {
    INFO(odd);
    const auto saved =
        ReadBytes(ListOf(ReadyPod("a") + ",\n" + ReadyPod("b", ", " + odd) + ",\n" + ReadyPod("c")));
    REQUIRE(saved.snapshot.pods.size() == 3);
    return saved.snapshot.pods[1].meta;
  };
  for (const char* three : {R"("generation": "3")", R"("generation": 3.0)", "\u00A0\"generation\":\u20023",
                            R"("generation": 1, "generation": 3)",
                            R"("max": [18446744073709552000, -9223372036854776000], "generation": 3)"})
    CHECK(meta(three).generation == 3);
  CHECK(meta(R"("generateName": 7)").generate_name == "7");
  CHECK(meta(R"("generateName": "a\u00A0b // c")").generate_name == "a\u00A0b // c");
  CHECK(meta(R"("labels": null)").labels.empty());
  CHECK(meta(R"("labels": {"b": 0.5, "a": "1", "a": "2", "c": 1.0})").labels ==
        model::StringMap{{"a", "2"}, {"b", "0.5"}, {"c", "1.0"}});
  CHECK(meta("\"x\": " + std::string(198, '[') + std::string(198, ']')).name == "b");
  CHECK_THROWS_WITH(meta("\"x\": " + std::string(199, '[') + std::string(199, ']')),
                    Catch::Contains("nested deeper"));
}

TEST_CASE("the limit on values holds for each item") {
  const auto with_values = [](std::string_view name, size_t count) {
    std::string zeros;
    while (zeros.size() < 2 * count) zeros += "0,";
    return ReadyPod(name, ", \"x\": [" + zeros + "0]");
  };
  CHECK(NamesOf(ReadBytes(ListOf(with_values("a", 600'000) + "," + with_values("b", 600'000)))) ==
        Names{"a", "b"});
  CHECK_THAT(ReadingOf(ListOf(with_values("a", 1'000'000))).refusal,
             Catch::Contains("limit of 1000000 values"));
  std::string strings;
  while (strings.size() < 3'300'000) strings += R"("",)";
  CHECK_THAT(ReadingOf(ListOf(ReadyPod("a", R"(, "x": [)" + strings + "0]"))).refusal,
             Catch::Contains("limit of 1000000 values"));
}

TEST_CASE("a Pod without a kind is taken before its list names one") {
  const std::string pod = R"({"metadata": {"name": "a"}, "spec": {"containers": [{"name": "c"}]}})";
  const auto saved = ReadBytes(R"({"apiVersion": "v1", "items": [)" + pod + R"(], "kind": "PodList"})");
  CHECK(NamesOf(saved) == Names{"a"});
  CHECK(saved.notes.empty());
  CHECK(NamesOf(ReadBytes(ReadyPod("b") + R"({"items": [)" + pod + ", {")) == Names{"b", "a"});
}

TEST_CASE("text inside an item may look like the start of the next") {
  const auto inner = R"(, "x": [{},)" + ReadyPod("inner") + "]";
  CHECK(NamesOf(ReadBytes(ListOf(ReadyPod("a") + "," + ReadyPod("b", inner) + "," + ReadyPod("c")))) ==
        Names{"a", "b", "c"});
}

TEST_CASE("escapes, brackets and comments are told apart at any offset in an item") {
  for (size_t shift = 0; shift < 130; ++shift) {
    const auto value = std::string(shift, 'x') + R"(\\\"}{\\)";
    const auto odd = fmt::format(R"(, "generateName": "{}", "x": {{}}, /* "}} */ "y": [{{}}, 1])", value);
    INFO(odd);
    const auto saved = ReadBytes(ListOf(ReadyPod("a", odd) + "," + ReadyPod("b")));
    REQUIRE(NamesOf(saved) == Names{"a", "b"});
    REQUIRE(saved.snapshot.pods[0].meta.generate_name == std::string(shift, 'x') + R"(\"}{\)");
  }
}

TEST_CASE("a line that is cut short does not take the next lines with it") {
  const auto pod = [](std::string_view name) {
    return fmt::format(R"({{"kind": "Pod", "metadata": {{"name": "{}", "finalizers": ["x"]}}}})", name);
  };
  for (size_t size = 1; size < pod("b").size(); ++size) {
    INFO(pod("b").substr(0, size));
    const auto saved =
        ReadBytes(pod("a") + "\n" + pod("b").substr(0, size) + "\n" + pod("c") + "\n" + pod("d") + "\n");
    CHECK(NamesOf(saved).back() == "d");
    CHECK(saved.loss == Saved::Loss::kObjects);
  }
}

TEST_CASE("items without a kind are taken at once if their list has named it") {
  const auto saved = ReadBytes(
      ReadyPod("a") + R"({"kind": "PodList", "apiVersion": "v1", "items": [{"metadata": {"name": "b"}}, {)");
  CHECK(NamesOf(saved) == Names{"a", "b"});
  CHECK(saved.snapshot.partial == std::set{model::Kind::kPod});
}

TEST_CASE("the end of a block may fall anywhere in a space, a log or its markers") {
  constexpr size_t kBlock = 64 << 10;
  for (size_t shift = 0; shift < 180; ++shift) {
    const auto filler = "#" + std::string(kBlock - shift, 'x') + "\n";
    const std::string start = "==== START logs for container c of pod default/a ====\n";
    const std::string end = "last\n==== END logs for container c of pod default/a ====\n";
    const auto saved = ReadBytes(filler + "kind: Pod\nmetadata:\n\u2002\u00A0name: a\n" + start + filler +
                                 end + ReadyPod("b"));
    REQUIRE(NamesOf(saved) == Names{"a", "b"});
    REQUIRE(saved.logs.at(LogKey("default", "a", "c")) == filler + "last\n");
  }
}

TEST_CASE("the end of a block may fall anywhere in an item") {
  constexpr size_t kBlock = 64 << 10;
  const auto tail = "\"},\n" + ReadyPod("a") + ",\n  " + ReadyPod("b", R"(, "ownerReferences": 1)");
  for (size_t shift = 0; shift < 330; ++shift) {
    const auto saved =
        ReadBytes(ListOf(R"({"kind": "Other", "x": ")" + std::string(kBlock - 60 - shift, 'x') + tail));
    REQUIRE(saved.snapshot.pods.size() == 1);
    REQUIRE(saved.snapshot.pods[0].meta.labels == model::StringMap{{"a", "1"}, {"b", "}\"{\\"}});
    REQUIRE(saved.notes == std::vector<std::string>{
                               R"(Skipped line 9: Pod "b": metadata.ownerReferences should be a list)"});
  }
}

TEST_CASE("only healthy Pods are packed, and they lose nothing") {
  model::PodList packed;
  std::vector<model::Pod> pods;
  std::set<std::string> small;
  for (const auto& entry : std::filesystem::directory_iterator("test/data/objects")) {
    const auto stem = entry.path().stem().string();
    if (!stem.starts_with("pod-") || entry.path().extension() != ".pb") continue;
    const auto json = std::filesystem::path(entry.path()).replace_extension(".json");
    pods.push_back(model::FromJson<model::Pod>(nlohmann::json::parse(ReadFile(json, SIZE_MAX))));
    packed.Set(packed.size(), pods.back());
    const auto tag = packed.Tag(packed.size() - 1);
    CHECK(std::pair(tag.name, tag.uid) ==
          std::pair<std::string_view, std::string_view>(pods.back().meta.name, pods.back().meta.uid));
    if (tag.healthy) small.insert(stem);
  }
  CHECK(std::ranges::equal(packed, pods));
  for (const char* healthy : {"pod-healthy", "pod-healthy-sidecar", "pod-completed"})
    CHECK(small.contains(healthy));
  for (const char* other : {"pod-crashes-twice-then-runs", "pod-never-ready", "pod-finalizer-pending"})
    CHECK_FALSE(small.contains(other));
}

}  // namespace
}  // namespace podstall::files
