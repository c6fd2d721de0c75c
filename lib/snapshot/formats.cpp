#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "snapshot/characters.h"
#include "snapshot/collector.h"
#include "snapshot/failures.h"
#include "snapshot/gzip.h"
#include "snapshot/json_stream.h"

namespace podstall::snapshot {
namespace {

using namespace std::string_view_literals;

constexpr auto kNone = std::string_view::npos;
constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kFence = "```";  // Around what is copied from an issue or a chat.
// Far more than the lines that `explain` shows of a log.
constexpr size_t kLogTailBytes = size_t{8} << 10;

void RefuseArchives(std::string_view bytes) {
  struct Archive {
    size_t offset;
    std::string_view magic, name, command;
  };
  constexpr std::array<Archive, 5> kArchives{{
      {0, "\x28\xB5\x2F\xFD", "compressed with zstd", "unzstd, or tar -xf for a .tar.zst"},
      {0, "\xFD\x37zXZ", "compressed with xz", "unxz, or tar -xf for a .tar.xz"},
      {0, "BZh", "compressed with bzip2", "bunzip2, or tar -xf for a .tar.bz2"},
      {0, "PK\x03\x04", "a zip archive", "unzip"},
      {257, "ustar", "a tar archive", "tar -xf"},
  }};
  for (const auto& archive : kArchives) {
    if (bytes.size() < archive.offset || !bytes.substr(archive.offset).starts_with(archive.magic)) continue;
    if (archive.offset > 0 && !Contains(bytes.substr(0, archive.offset), "\0"sv)) continue;
    throw NotObjects(fmt::format("{}; unpack it ({}) and give the file or folder that comes out",
                                 archive.name, archive.command));
  }
}

std::string_view FirstLine(std::string_view text) { return text.substr(0, text.find_first_of("\r\n")); }

std::string_view AfterLine(std::string_view text) {
  const auto end = text.find('\n');
  return text.substr(end == kNone ? text.size() : end + 1);
}

// What lands above the objects when a terminal is copied, or standard error is saved with them.
bool IsPreamble(std::string_view line) {
  const bool klog = line.size() > 6 && Contains("IWE", line.substr(0, 1)) &&
                    line.find_first_not_of("0123456789", 1) == 5 && line[5] == ' ';
  return klog || line.find_first_not_of(kSpace) == kNone || line.starts_with('#') || line.starts_with("$ ") ||
         line.starts_with("//") || line.starts_with(kFence) || line.starts_with("Warning: ") ||
         line.starts_with("Cluster info dumped to ");
}

std::string_view SkipPreamble(std::string_view text) {
  while (!text.empty() && IsPreamble(FirstLine(text))) text = AfterLine(text);
  return text;
}

std::string_view DropClosingFence(std::string_view text) {
  const auto trimmed = text.substr(0, text.find_last_not_of(kSpace) + 1);
  return trimmed.ends_with("\n```") ? trimmed.substr(0, trimmed.size() - kFence.size()) : text;
}

// What kubectl prints when it is not asked for objects, or cannot give them.
void RefuseOtherOutput(std::string_view text) {
  auto line = FirstLine(text);
  line.remove_prefix(std::min(line.find_first_not_of(kSpace), line.size()));
  const auto starts = [&](std::initializer_list<std::string_view> openings) {
    return std::ranges::any_of(openings, [&](auto opening) { return line.starts_with(opening); });
  };
  if (starts({"NAME ", "NAME\t", "NAMESPACE ", "NAMESPACE\t", "LAST SEEN ", "EVENT "})) {
    throw NotObjects(WithSaveCommand("a table from `kubectl get`, which lacks the Pods' details"));
  }
  if (starts({"Name:"})) {
    throw NotObjects(WithSaveCommand("text from `kubectl describe`, which is not made for programs to read"));
  }
  if (starts({"Error from server", "error: ", "No resources found", "The connection to the server",
              "Unable to connect to the server"})) {
    throw NotObjects(WithSaveCommand(fmt::format("a message from kubectl ({})", Printable(line, 200))));
  }
  if (starts({"{'api_version':", "[{'api_version':"})) throw FromPythonClient("api_version");
  if (Contains(text.substr(0, 1024), "\0"sv))
    throw NotObjects(WithSaveCommand("binary data, not JSON or YAML"));
}

// YAML in flow style opens with a brace too, but does not quote its first key.
bool IsJson(std::string_view text) {
  const auto first = text.find_first_not_of(kSpace);
  if (first == kNone || (text[first] != '{' && text[first] != '[')) return false;
  const auto content = text.find_first_not_of("{[ \t\r\n", first);
  return content == kNone || Contains("\"}]/", text.substr(content, 1));
}

// Keeps the logs between the markers of `kubectl cluster-info dump`, and gives the text around them
// to `outside`.
void SplitLogs(std::string_view text, Saved& saved, const std::function<void(std::string_view)>& outside) {
  constexpr std::string_view kStart = "\n==== START logs for container ";
  constexpr std::string_view kOfPod = " of pod ";
  while (!text.empty()) {
    if (!text.starts_with(kStart.substr(1))) {
      const auto end = std::min(text.find(kStart), text.size() - 1) + 1;
      outside(text.substr(0, end));
      text.remove_prefix(end);
      continue;
    }
    const auto title = FirstLine(text).substr(kStart.size() - 1);  // "C of pod NS/NAME ===="
    const auto closing = fmt::format("==== END logs for container {}", title);
    text = AfterLine(text);
    const auto end = text.find(closing);
    const auto of_pod = title.find(kOfPod);
    const auto slash = title.find('/', of_pod);
    if (end == kNone || slash == kNone) throw CutOff("the dump ends inside a container's log");

    auto log = text.substr(0, end);
    if (log.size() > kLogTailBytes) log = AfterLine(log.substr(log.size() - kLogTailBytes));
    const auto ns = title.substr(0, slash).substr(of_pod + kOfPod.size());
    const auto pod = title.substr(0, title.find(' ', slash)).substr(slash + 1);
    if (!log.starts_with("Request log error: ")) saved.logs[LogKey(ns, pod, title.substr(0, of_pod))] = log;
    text = AfterLine(text.substr(end));
  }
}

// The rest of `text` from the first document that begins at or after its line number `line`.
std::string_view NextDocument(std::string_view text, size_t line, bool is_json) {
  text = AfterLine(text);
  for (size_t at = 2; !text.empty(); text = AfterLine(text), ++at) {
    if (at >= line && (text.starts_with("---") || (is_json && text.starts_with('{')))) break;
  }
  return text;
}

// Reads on after a broken document. Gives the error of the first one, if there was one. `met` is an error
// that was already met in the first.
std::optional<Error> ReadDocuments(std::string_view text, size_t line, bool is_json, std::exception_ptr met,
                                   Collector& collector) {
  std::optional<Error> first;
  std::string told;
  while (!text.empty()) {
    auto rest = text.substr(text.size());
    try {
      if (met) std::rethrow_exception(std::exchange(met, nullptr));
      is_json ? ParseJson(text, line, collector) : ParseYaml(text, line, collector);
      if (is_json || !collector.ended_inside_pod()) break;
      throw CutOff(
          fmt::format("the last Pod ends before its status does, at line {}",
                      line + static_cast<size_t>(std::ranges::count(text.substr(0, text.size() - 1), '\n'))));
    } catch (const NotObjects&) {
      collector.Abandon(is_json);
      throw;
    } catch (const Error& error) {
      if (const auto* syntax = dynamic_cast<const SyntaxError*>(&error))
        rest = NextDocument(text, syntax->line() - line + 1, is_json);
      collector.Abandon(is_json);
      // An error may lie in the line where reading goes on, and is then met twice.
      if (std::exchange(told, error.what()) != error.what()) collector.Skip({error.what()});
      if (!first) first = error;
    }
    line += static_cast<size_t>(std::ranges::count(text.substr(0, text.size() - rest.size()), '\n'));
    text = rest;
  }
  return first;
}

// If the first block shows JSON in UTF-8, consumes what comes before that, and gives the line where it
// begins.
std::optional<size_t> FindJson(Input& input) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (input.pending().empty()) input.More();
  const auto block = input.pending();
  const auto text = SkipPreamble(block.substr(block.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
  const bool only_returns = Contains(block, "\r") && !Contains(block, "\n");
  if (!IsJson(text) || Contains(block, "\0"sv) || only_returns) return std::nullopt;
  const auto before = block.substr(0, block.size() - text.size());
  input.Consume(before.size());
  return 1 + std::ranges::count(before, '\n');
}

// The whole text, of any format and encoding.
std::string ReadText(Input input) {
  auto bytes = std::move(input).Rest();
  RefuseArchives(bytes);
  auto text = ToUtf8(std::move(bytes));
  MendCharacters(text);
  if (!Contains(text, "\n")) std::ranges::replace(text, '\r', '\n');
  if (text.find_first_not_of(kSpace) == kNone) {
    throw NotObjects(WithSaveCommand("empty, as when the command that wrote it failed"));
  }
  RefuseOtherOutput(SkipPreamble(text));
  return text;
}

}  // namespace

void ReadObjects(Input input, Collector& collector) {
  const auto objects_before = collector.objects();
  const auto documents_before = collector.documents();
  input = Unpacked(std::move(input), kMaxFileBytes);
  const auto json_line = FindJson(input);
  auto unread =
      json_line ? StreamJson(std::move(input), *json_line, collector) : Unread{ReadText(std::move(input))};
  if (json_line) MendCharacters(unread.text);

  std::optional<Error> broken;
  const char* counted = unread.text.data();
  size_t line = unread.line;
  bool begun = json_line.has_value();  // The first part is what the stream has left.
  SplitLogs(unread.text, collector.saved(), [&](std::string_view part) {
    part = DropClosingFence(begun ? part : SkipPreamble(part));
    const bool is_json = std::exchange(begun, false) || IsJson(part);
    if (part.empty()) return;
    line += std::count(std::exchange(counted, part.data()), part.data(), '\n');
    auto error = ReadDocuments(part, line, is_json, std::exchange(unread.error, nullptr), collector);
    if (!broken) broken = std::move(error);
  });
  if (broken && collector.documents() == documents_before) throw Error(*broken);
  if (collector.objects() > objects_before) return;
  if (!collector.problems().empty()) throw Error(collector.problems().front().text);
  throw Unrelated(WithSaveCommand("holds no Kubernetes objects (nothing in it has a \"kind\")"));
}

void ReadLogs(Input input, Saved& saved) {
  SplitLogs(ToUtf8(Unpacked(std::move(input), kMaxFileBytes).Rest()), saved,
            [](std::string_view /*outside*/) {});
}

}  // namespace podstall::snapshot
