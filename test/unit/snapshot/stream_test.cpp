#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>

#include "base/error.h"
#include "base/file.h"
#include "model/decode.h"
#include "snapshot/files.h"

// JSON in UTF-8 is streamed through simdjson, and JSON in UTF-16 is not. So each checks the other.
namespace podstall::snapshot {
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

// Takes ASCII, and the no-break space.
std::string Widened(std::string_view text) {
  std::string bytes = "\xFF\xFE";
  for (const char character : text) {
    if (character != '\xC2') bytes += {character, 0};
  }
  return bytes;
}

Saved ReadBothWays(const std::string& text) {
  INFO(text.substr(0, 3000));
  auto streamed = ReadingOf(text);
  const auto whole = ReadingOf(Widened(text));
  const auto rest = [](const Saved& saved) {
    const auto& all = saved.snapshot;
    return std::tie(all.pods, all.events, all.nodes, all.workloads, all.others, all.complete, all.partial,
                    saved.logs, saved.loss, saved.newest, saved.pulse);
  };
  // An error quotes the text before it, of which the stream keeps only the line ends.
  const auto unindented = [](const Reading& reading) {
    auto lines = reading.saved.notes;
    lines.push_back(reading.refusal);
    for (auto& line : lines) std::erase(line, ' ');
    return lines;
  };
  REQUIRE(unindented(streamed) == unindented(whole));
  REQUIRE((rest(streamed.saved) == rest(whole.saved)));
  return std::move(streamed.saved);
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

TEST_CASE("real objects are the same whether they are streamed or not") {
  std::string items;
  size_t pods = 0;
  for (const auto& entry : std::filesystem::directory_iterator("test/data/objects")) {
    if (entry.path().extension() != ".json") continue;
    auto text = ReadFile(entry.path(), SIZE_MAX);
    std::ranges::replace_if(
        text, [](char byte) { return (byte & 0x80) != 0; }, '?');
    items += (items.empty() ? "" : ",") + text;
    pods += entry.path().filename().string().starts_with("pod-") ? 1 : 0;
  }
  CHECK(ReadBothWays(ListOf(items)).snapshot.pods.size() == pods);
}

TEST_CASE("a stream that is cut off anywhere gives the same objects, errors and line numbers") {
  const auto text = SeveralDocuments();
  CHECK(ReadBothWays(text).snapshot.pods.size() == 6);
  for (size_t size = 0; size < text.size(); ++size) ReadBothWays(text.substr(0, size));
}

TEST_CASE("so does one with a character that is wrong, missing or too many") {
  constexpr std::string_view kCharacters = "{}[]\",:\\\n x1/";
  std::mt19937 random(1);
  const auto good = SeveralDocuments();
  for (size_t at = 0; at < good.size(); ++at) {
    auto text = good;
    ReadBothWays(text.replace(at, random() % 2, random() % 4 == 0 ? 0 : 1,
                              kCharacters[random() % kCharacters.size()]));
  }
}

TEST_CASE("an item that simdjson's reader cannot take does not disturb its neighbours") {
  const std::string odd = GENERATE(
      as<std::string>{}, R"("generation": "3")", R"("generation": 3.0)",
      R"("generation": 18446744073709551615)", R"("generation": 99999999999999999999)",
      R"("generateName": 7)", R"("finalizers": [null, ""])", R"("finalizers": [""])", R"("name": "again")",
      R"("labels": null)", R"("labels": {"a": "1", "a": "2"})",
      R"("creationTimestamp": "2026-01-03 03:04:05Z")", R"("creationTimestamp": "2026-02-30T03:04:05Z")",
      R"("creationTimestamp": "2026-01-03T03:04:05Z", "creationTimestamp": null)",
      R"("resource_version": "1")", R"("generateName": "\uDC00")", R"("generateName": "\uD800")",
      R"("generateName": "a\u00A0\u0000b")", "\"generateName\": \"a\u00A0b\"", "\u00A0\"generation\": 1",
      R"(/* why */ "generation": 1)", "\"x\": " + std::string(150, '[') + std::string(150, ']'),
      "\"x\": " + std::string(250, '[') + std::string(250, ']'));
  ReadBothWays(ListOf(ReadyPod("a") + ",\n" + ReadyPod("b", ", " + odd) + ",\n" + ReadyPod("c")));
}

TEST_CASE("text inside an item may look like the start of the next") {
  const auto inner = R"(, "x": [{},)" + ReadyPod("inner") + "]";
  const auto items = ReadyPod("a") + "," + ReadyPod("inner-1") + "," + ReadyPod("inner-2", inner) + "," +
                     R"({"kind": "Other"},{"kind": "Other"},)" + ReadyPod("inner-3") + "," +
                     ReadyPod("inner-4");
  CHECK(ReadBothWays(ListOf(items)).snapshot.pods.size() == 5);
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
  model::PackedPods packed;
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
    if (tag.packed) small.insert(stem);
  }
  const auto unpacked = std::move(packed).Unpack();
  CHECK((unpacked == pods));
  for (const char* healthy : {"pod-healthy", "pod-healthy-sidecar", "pod-completed"})
    CHECK(small.contains(healthy));
  for (const char* other : {"pod-crashes-twice-then-runs", "pod-never-ready", "pod-finalizer-pending"})
    CHECK_FALSE(small.contains(other));
}

}  // namespace
}  // namespace podstall::snapshot
