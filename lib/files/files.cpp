#include "files/files.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "files/collector.h"
#include "files/failures.h"
#include "files/readers.h"

namespace podstall::files {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLogFile = "logs.txt";

std::string Label(const std::string& path) { return path == "-" ? "standard input" : Printable(path); }

WallTime ModifiedAt(const std::string& path) {
  struct stat status {};
  const int result = path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status);
  if (result != 0 || !S_ISREG(status.st_mode)) return Now();
  return WallTime{std::chrono::seconds{status.st_mtim.tv_sec}} +
         std::chrono::duration_cast<Duration>(std::chrono::nanoseconds{status.st_mtim.tv_nsec});
}

// The name of a file once it is unpacked, in lower case.
fs::path UnpackedName(const fs::path& path) {
  const fs::path name = absl::AsciiStrToLower(path.filename().string());
  return OneOf(name.extension().string(), {".gz", ".zst", ".xz", ".bz2"}) ? name.stem() : name;
}

// A support bundle has pods/logs/NAMESPACE/POD/CONTAINER.log, and CONTAINER-previous.log beside it.
bool IsBundledLog(const fs::path& path) {
  const auto logs = path.parent_path().parent_path().parent_path();
  return UnpackedName(path).extension() == ".log" && logs.filename() == "logs" &&
         logs.parent_path().filename() == "pods";
}

bool IsLog(const fs::path& path) { return UnpackedName(path) == kLogFile || IsBundledLog(path); }

bool IsOfUse(const fs::path& path) {
  return IsLog(path) ||
         OneOf(UnpackedName(path).extension().string(), {".json", ".jsonl", ".ndjson", ".yaml", ".yml"});
}

// The files of use below `folder`, in order of name, the logs last. Hidden ones and links to folders are left
// out.
std::vector<fs::path> FindFiles(const std::string& folder) {
  std::vector<fs::path> files;
  try {
    for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (IsOfUse(entry->path()) && entry->is_regular_file()) {
        files.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    const auto where = error.path1().empty() ? folder : error.path1().string();
    throw Error(fmt::format("{}: {}", Printable(where), error.code().message()));
  }
  std::ranges::sort(files);
  std::ranges::stable_sort(files, {}, IsLog);
  return files;
}

// Damage shows only at the end of gzip data. A file that is skipped for it must not have given objects by
// then.
void CheckGzip(const std::string& path) {
  if (auto text = TextInput::OfFile(path, kMaxFileBytes); text.gzipped()) text.Drain();
}

class Reader {
 public:
  explicit Reader(const std::string& default_namespace) : collector_(default_namespace) {}

  void File(const std::string& path) {
    if (path == "-" && isatty(STDIN_FILENO) != 0) {
      throw Error(fmt::format("standard input is a terminal; pipe objects into it: {} | podstall ... -f -",
                              SaveCommand()));
    }
    collector_.BeginFile(Label(path));
    try {
      Read(path);
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", Label(path), error.what()));
    }
  }

  void Folder(const std::string& path) {
    const auto objects_before = collector_.objects();
    const auto skipped_before = collector_.problems().size();
    for (const auto& file : FindFiles(path)) FileOfFolder(file.string());
    if (collector_.objects() > objects_before) return;
    if (const auto skipped = collector_.problems().subspan(skipped_before); !skipped.empty())
      throw Error(skipped.front().WithFile());
    throw Error(WithSaveCommand(Label(path) + ": no .json or .yaml file in it holds Kubernetes objects"));
  }

  Saved Finish() && {
    auto saved = std::move(collector_).Finish();
    saved.modified = pods_modified_ ? pods_modified_ : others_modified_;
    if (!unrelated_.empty()) {
      const auto others = unrelated_.size() > 1 ? fmt::format(" and {} more", unrelated_.size() - 1) : "";
      saved.notes.push_back(fmt::format("No Kubernetes objects in {}{}.", Label(unrelated_.front()), others));
    }
    return saved;
  }

 private:
  void Read(const std::string& path) {
    const auto pods_before = collector_.pods();
    ReadObjects(TextInput::OfFile(path, kMaxFileBytes), collector_);
    auto& modified = collector_.pods() > pods_before ? pods_modified_ : others_modified_;
    modified = std::max(modified, MaybeTime{ModifiedAt(path)});
  }

  void ReadBundledLog(const fs::path& path) {
    const auto pod = path.parent_path().filename().string();
    const auto ns = path.parent_path().parent_path().filename().string();
    if (collector_.HasHealthyPod(ns, pod)) return;
    auto text = TextInput::OfFile(path.string(), kMaxFileBytes);
    collector_.saved().logs[LogKey(ns, pod, UnpackedName(path).stem().string())] = ReadLogTail(text).value();
  }

  void FileOfFolder(const std::string& path) {
    collector_.BeginFile(Label(path));
    const bool is_log = IsLog(path);
    try {
      if (IsBundledLog(path)) return ReadBundledLog(path);
      if (is_log) return ReadLogs(TextInput::OfFile(path, kMaxFileBytes), collector_);
      CheckGzip(path);
      Read(path);
    } catch (const Unrelated&) {
      unrelated_.push_back(path);
    } catch (const NotObjects& error) {
      collector_.SkipFile({error.what(), Saved::Loss::kOther});
    } catch (const Error& error) {
      collector_.SkipFile({error.what(), is_log ? Saved::Loss::kNone : Saved::Loss::kObjects});
    }
  }

  Collector collector_;
  MaybeTime pods_modified_, others_modified_;
  std::vector<std::string> unrelated_;
};

}  // namespace

std::string LogKey(std::string_view ns, std::string_view pod, std::string_view container, bool previous) {
  return fmt::format("{}/{}/{}{}", ns, pod, container, previous ? "-previous" : "");
}

Saved ReadFiles(std::span<const std::string> paths, const std::string& default_namespace) {
  Reader reader(default_namespace);
  for (const auto& path : paths) {
    std::error_code unreadable;  // Reading reports it.
    if (path != "-" && fs::is_directory(path, unreadable)) {
      reader.Folder(path);
    } else {
      reader.File(path);
    }
  }
  return std::move(reader).Finish();
}

Saved ReadBytes(std::string_view bytes, const std::string& default_namespace) {
  Collector collector(default_namespace);
  ReadObjects(TextInput::OfBytes(bytes, kMaxFileBytes), collector);
  return std::move(collector).Finish();
}

}  // namespace podstall::files
