#include "snapshot/files.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "snapshot/collector.h"
#include "snapshot/failures.h"

namespace podstall::snapshot {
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

// The files of use below `folder`, in order of name. Hidden ones and links to folders are left out.
std::vector<fs::path> FindFiles(const std::string& folder) {
  std::vector<fs::path> files;
  try {
    for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
      const auto name = entry->path().filename().string();
      const auto extension = absl::AsciiStrToLower(entry->path().extension().string());
      if (name.starts_with('.')) {
        entry.disable_recursion_pending();
      } else if ((name == kLogFile || OneOf(extension, {".json", ".jsonl", ".yaml", ".yml"})) &&
                 entry->is_regular_file()) {
        files.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    const auto where = error.path1().empty() ? folder : error.path1().string();
    throw Error(fmt::format("{}: {}", Printable(where), error.code().message()));
  }
  std::ranges::sort(files);
  return files;
}

class Reader {
 public:
  explicit Reader(const std::string& default_namespace) : collector_(default_namespace) {}

  void File(const std::string& path, bool in_folder) {
    if (path == "-" && isatty(STDIN_FILENO) != 0) {
      throw Error(fmt::format("standard input is a terminal; pipe objects into it: {} | podstall ... -f -",
                              SaveCommand()));
    }
    auto bytes = ReadFile(path, kMaxFileBytes);
    const auto pods_before = collector_.pods();
    try {
      if (in_folder && fs::path(path).filename() == kLogFile) {
        return ReadLogs(std::move(bytes), collector_.saved());
      }
      ReadObjects(std::move(bytes), collector_);
    } catch (const Error& error) {
      if (in_folder && dynamic_cast<const NotObjects*>(&error) != nullptr) return skipped_.push_back(path);
      throw Error(fmt::format("{}: {}", Label(path), error.what()));
    }
    auto& modified = collector_.pods() > pods_before ? pods_modified_ : others_modified_;
    modified = std::max(modified, MaybeTime{ModifiedAt(path)});
  }

  void Folder(const std::string& path) {
    const auto objects_before = collector_.objects();
    for (const auto& file : FindFiles(path)) File(file.string(), true);
    if (collector_.objects() == objects_before) {
      throw Error(WithSaveCommand(Label(path) + ": no .json or .yaml file in it holds Kubernetes objects"));
    }
  }

  Saved Finish() && {
    auto saved = std::move(collector_).Finish();
    saved.modified = pods_modified_ ? pods_modified_ : others_modified_;
    if (!skipped_.empty()) {
      const auto others = skipped_.size() > 1 ? fmt::format(" and {} more", skipped_.size() - 1) : "";
      saved.notes.push_back(fmt::format("No Kubernetes objects in {}{}.", Label(skipped_.front()), others));
    }
    return saved;
  }

 private:
  Collector collector_;
  MaybeTime pods_modified_, others_modified_;
  std::vector<std::string> skipped_;
};

}  // namespace

std::string LogKey(std::string_view ns, std::string_view pod, std::string_view container) {
  return fmt::format("{}/{}/{}", ns, pod, container);
}

Saved ReadFiles(std::span<const std::string> paths, const std::string& default_namespace) {
  Reader reader(default_namespace);
  for (const auto& path : paths) {
    std::error_code unreadable;  // ReadFile reports it.
    if (path != "-" && fs::is_directory(path, unreadable)) {
      reader.Folder(path);
    } else {
      reader.File(path, false);
    }
  }
  return std::move(reader).Finish();
}

Saved ReadBytes(std::string bytes) {
  Collector collector("default");
  ReadObjects(std::move(bytes), collector);
  return std::move(collector).Finish();
}

namespace {

// A file's time is that of its last copy or download, so it is trusted only while it is this recent.
constexpr Duration kJustNow = 15min;

}  // namespace

Moment ChooseMoment(const Saved& saved, WallTime now) {
  const auto modified = std::min(saved.modified.value_or(now), now);
  const auto newest = saved.newest.value_or(modified);
  const bool plausible = !saved.pulse || modified - newest <= *saved.pulse;
  if (plausible && now - modified <= kJustNow && modified >= newest) {
    const auto doubt = modified - newest > kJustNow
                           ? fmt::format(" Nothing in it is newer than {}: if it is that old, add --at {}.",
                                         FormatDuration(modified - newest), FormatTime(newest))
                           : "";
    return {modified, fmt::format("Judged at {}, when the input was saved.{}", FormatTime(modified), doubt)};
  }
  const auto hint =
      plausible && modified > newest + 1s
          ? fmt::format("If it was saved when the file was last written, add --at {}.", FormatTime(modified))
          : "--at picks another time.";
  return {newest, fmt::format("Judged at {}, the newest moment in the input. {}", FormatTime(newest), hint)};
}

}  // namespace podstall::snapshot
