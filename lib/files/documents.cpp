#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "base/text.h"
#include "files/collector.h"
#include "files/failures.h"
#include "files/readers.h"

namespace podstall::files {
namespace {

using namespace std::string_view_literals;

constexpr auto kNone = std::string_view::npos;
constexpr std::string_view kSpace = " \t\r\n";
constexpr ByteSet kIndent(" \t\r");
constexpr std::string_view kFence = "```";  // Around what is copied from an issue or a chat.
constexpr std::string_view kLogStart = "==== START logs for container ";  // In `kubectl cluster-info dump`.
// How much of a text is looked at to tell what it is.
constexpr size_t kOpeningBytes = 1024;
// Enough to get past a long stack trace.
constexpr size_t kLogTailBytes = size_t{128} << 10;

std::string_view FirstLine(std::string_view text) { return text.substr(0, text.find_first_of("\r\n")); }

std::string_view AfterLine(std::string_view text) {
  const auto end = text.find('\n');
  return text.substr(end == kNone ? text.size() : end + 1);
}

// What lands above the objects when a terminal is copied, or standard error is saved with them.
bool IsPreamble(std::string_view line) {
  const bool klog = line.size() > 6 && Contains("IWE", line.substr(0, 1)) &&
                    line.find_first_not_of("0123456789", 1) == 5 && line[5] == ' ';
  return klog || line.starts_with('#') || line.starts_with("$ ") || line.starts_with("//") ||
         line.starts_with(kFence) || line.starts_with("Warning: ") ||
         line.starts_with("Cluster info dumped to ");
}

void SkipPreamble(TextInput& text) {
  const auto is_blank = [&] {
    const size_t indent = text.Skip(0, kIndent);
    return text.EndsAt(indent) || text.At(indent) == '\n';
  };
  while (!text.EndsAt(0) && (is_blank() || IsPreamble(text.Peek(kOpeningBytes)))) text.SkipLine();
}

std::string_view DropClosingFence(std::string_view text) {
  const auto trimmed = text.substr(0, text.find_last_not_of(kSpace) + 1);
  return trimmed.ends_with("\n```") ? trimmed.substr(0, trimmed.size() - kFence.size()) : text;
}

// What kubectl prints when it is not asked for objects, or cannot give them.
void RefuseOtherOutput(std::string_view text) {
  if (Contains(text, "\0"sv)) {
    throw NotObjects(WithSaveCommand(
        "binary data, not text in UTF-8 or in UTF-16 with a byte-order mark; if it is an archive, unpack it "
        "(tar -xf, unzip) and give the file or folder that comes out"));
  }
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
}

// YAML in flow style opens with a brace too, but does not quote its first key.
bool IsJson(std::string_view text) {
  const auto first = text.find_first_not_of(kSpace);
  if (first == kNone || (text[first] != '{' && text[first] != '[')) return false;
  const auto content = text.find_first_not_of("{[ \t\r\n", first);
  return content == kNone || Contains("\"}]/", text.substr(content, 1));
}

// string_view::find stops at each byte that is like the first of `part`, and logs are full of "=".
size_t Find(std::string_view text, std::string_view part, size_t from) {
  const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found == nullptr ? kNone : static_cast<size_t>(static_cast<const char*>(found) - text.data());
}

bool AtLog(TextInput& text) { return text.Peek(kLogStart.size()) == kLogStart; }

void SkipToLog(TextInput& text) {
  while (!text.EndsAt(0) && !(text.at_line_start() && AtLog(text))) text.SkipLine();
}

// Keeps the end of the log that begins here.
void ReadLog(TextInput& text, Collector& collector) {
  constexpr std::string_view kOfPod = " of pod ";
  // "C of pod NS/NAME ===="
  const std::string title(FirstLine(text.Peek(kOpeningBytes)).substr(kLogStart.size()));
  text.SkipLine();
  auto log = ReadLogTail(text, "==== END logs for container " + title);
  const auto of_pod = title.find(kOfPod);
  const auto slash = title.find('/', of_pod);
  if (!log || slash == kNone) throw CutOff("the dump ends inside a container's log");

  const auto ns = title.substr(0, slash).substr(of_pod + kOfPod.size());
  const auto pod = title.substr(0, title.find(' ', slash)).substr(slash + 1);
  if (!log->starts_with("Request log error: ") && !collector.HasHealthyPod(ns, pod))
    collector.saved().logs[LogKey(ns, pod, title.substr(0, of_pod))] = *std::move(log);
  text.SkipLine();
}

// Reads the documents of one file, as far as the next log each time. A broken one is noted and skipped.
class Documents {
 public:
  Documents(TextInput& text, Collector& collector) : text_(text), collector_(collector) {}

  void ReadAsJson() {
    JsonDocuments documents(text_, collector_);
    while (FindJsonDocument(documents)) {
      const size_t line = text_.line();
      const auto fault = Try(/*is_json=*/true, [&] { documents.Read(); });
      if (!fault) continue;
      if (!fault->syntax_line) return SkipToLog(text_);
      if (text_.line() == line || !text_.at_line_start()) text_.SkipLine();
      while (!text_.EndsAt(0) && text_.At(0) != '{' && text_.Peek(3) != "---" && !AtLog(text_))
        text_.SkipLine();
    }
  }

  void ReadAsYaml() {
    const auto all = text_.PeekToLine(kLogStart);
    auto rest = DropClosingFence(all);
    size_t line = text_.line();
    const auto line_of = [&](size_t offset) { return line + CountLines(rest.substr(0, offset)); };
    // yaml-cpp passes any bytes on.
    if (const auto* bad = utf8::find_invalid(rest.begin(), rest.end()); bad != rest.end()) {
      Note(NotUtf8(line_of(static_cast<size_t>(bad - rest.begin()))));
      rest = {};
    }
    while (!rest.empty()) {
      const auto fault = Try(/*is_json=*/false, [&] {
        ReadYaml(rest, line, collector_);
        if (!collector_.ended_inside_pod()) return;
        throw CutOff(
            fmt::format("the last Pod ends before its status does, at line {}", line_of(rest.size() - 1)));
      });
      if (!fault || !fault->syntax_line) break;
      do {
        rest = AfterLine(rest);
      } while (!rest.empty() && (++line < *fault->syntax_line || !rest.starts_with("---")));
    }
    text_.Consume(all.size());
  }

  // Of the first broken document.
  [[nodiscard]] const std::optional<Error>& error() const { return first_; }

 private:
  struct Fault {
    std::optional<size_t> syntax_line;  // Only after an error of syntax does reading go on.
  };

  bool FindJsonDocument(JsonDocuments& documents) {
    for (;; text_.Consume(3)) {
      for (documents.SkipSpace(); IsPreamble(text_.Peek(kOpeningBytes)); documents.SkipSpace())
        text_.SkipLine();
      if (text_.Peek(3) != "---") return !text_.EndsAt(0) && !AtLog(text_);
    }
  }

  std::optional<Fault> Try(bool is_json, auto read) {
    try {
      read();
      return std::nullopt;
    } catch (const Error& error) {
      collector_.Abandon(/*last_is_whole=*/is_json);
      if (dynamic_cast<const NotObjects*>(&error) != nullptr ||
          dynamic_cast<const Unreadable*>(&error) != nullptr)
        throw;
      Note(error);
      const auto* syntax = dynamic_cast<const SyntaxError*>(&error);
      return Fault{syntax != nullptr ? std::optional(syntax->line()) : std::nullopt};
    }
  }

  void Note(const Error& error) {
    // An error may lie in the line where reading goes on, and is then met twice.
    if (std::exchange(told_, error.what()) != error.what()) collector_.Skip({error.what()});
    if (!first_) first_ = error;
  }

  TextInput& text_;
  Collector& collector_;
  std::optional<Error> first_;
  std::string told_;
};

}  // namespace

void ReadObjects(TextInput text, Collector& collector) try {
  const auto objects_before = collector.objects();
  const auto documents_before = collector.documents();
  if (text.EndsAt(text.Skip(0, ByteSet(kSpace))))
    throw NotObjects(WithSaveCommand("empty, as when the command that wrote it failed"));
  SkipPreamble(text);
  RefuseOtherOutput(text.Peek(kOpeningBytes));

  Documents documents(text, collector);
  for (; !text.EndsAt(0); SkipPreamble(text)) {
    if (AtLog(text)) {
      ReadLog(text, collector);
    } else if (IsJson(text.Peek(kOpeningBytes))) {
      documents.ReadAsJson();
    } else {
      documents.ReadAsYaml();
    }
  }
  if (documents.error() && collector.documents() == documents_before) throw Error(*documents.error());
  if (collector.objects() > objects_before) return;
  if (!collector.file_problems().empty()) throw Error(collector.file_problems().front().text);
  throw Unrelated(WithSaveCommand("holds no Kubernetes objects (nothing in it has a \"kind\")"));
} catch (const std::bad_alloc&) {
  text.Drain();  // If it is beyond the limit, more memory would not help.
  throw;
}

void ReadLogs(TextInput text, Collector& collector) {
  for (SkipToLog(text); !text.EndsAt(0); SkipToLog(text)) ReadLog(text, collector);
}

std::optional<std::string> ReadLogTail(TextInput& text, std::string_view closing) {
  size_t end = kNone, from = 0;
  while (closing.empty() || (end = Find(text.pending(), closing, from)) == kNone) {
    const size_t held = text.pending().size(), kept = std::min(held, kLogTailBytes + closing.size() + 1);
    text.Consume(held - kept);
    from = kept - std::min(kept, closing.size());
    if (!text.More()) break;
  }
  if (closing.empty()) end = text.pending().size();
  if (end == kNone) return std::nullopt;

  std::string log(end > kLogTailBytes ? AfterLine(text.pending().substr(end - kLogTailBytes, kLogTailBytes))
                                      : text.pending().substr(0, end));
  auto at = std::ranges::find_if_not(log, absl::ascii_isascii);
  while ((at = utf8::find_invalid(at, log.end())) != log.end()) *at = '?';
  text.Consume(end);
  return log;
}

}  // namespace podstall::files
