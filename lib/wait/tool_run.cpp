#include "wait/tool_run.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "files/files.h"
#include "wait/release.h"

namespace podstall::wait {
namespace {

namespace fs = std::filesystem;

// To read a pipe would take its content from the tool, and /dev/fd is not the same here.
bool MayRead(const fs::path& path) {
  std::error_code unreadable;
  return !fs::is_other(path, unreadable) && !path.native().starts_with("/dev/fd/") && path != "/dev/stdin";
}

// Where the tool's own flags, variables and folder lead. Throws Error.
kube::ClusterConfig ClusterOf(kube::ClusterOptions options, const kube::Environment& environment,
                              const fs::path& folder) {
  const auto locate = [&](std::string_view name) {
    if (!MayRead(folder / name)) throw Error("not a file");
    return (folder / name).string();
  };
  std::vector<std::string> paths;
  if (!options.kubeconfig.empty()) {
    options.kubeconfig = locate(options.kubeconfig);
  } else {
    const auto list = environment.variable("KUBECONFIG");
    for (const auto name : absl::StrSplit(list, ':', absl::SkipEmpty()))
      paths.push_back(locate(std::string(name)));
  }
  options.token = "unused";  // Nothing is sent, so no user is needed.
  return kube::LoadClusterConfig(options, {.variable = [&](const char* name) {
                                   return std::string_view(name) == "KUBECONFIG" ? Join(paths, ":")
                                                                                 : environment.variable(name);
                                 }});
}

// Throws Error or filesystem_error, as for standard input or a URL.
std::vector<Deployable> ReadManifests(const Invocation& call, const fs::path& folder, const std::string& ns) {
  std::vector<std::string> paths;
  for (const auto& name : call.files) {
    const auto path = folder / name;
    if (name == "-" || !MayRead(path)) throw Error("not a file");
    if (call.recursive || !fs::is_directory(path)) {
      paths.push_back(path);
      continue;
    }
    for (const auto& entry : fs::directory_iterator(path)) {
      if (entry.is_regular_file() && OneOf(entry.path().extension().native(), {".json", ".yaml", ".yml"}))
        paths.push_back(entry.path());
    }
  }
  auto saved = files::ReadFiles(paths, ns);
  if (saved.loss == files::Saved::Loss::kObjects) throw Error("not all were read");
  auto workloads = DeployablesIn(saved.snapshot);
  const model::Selector selector(call.selector);
  std::erase_if(workloads, [&](const Deployable& each) { return !selector.Matches(each.meta.labels); });
  return workloads;
}

}  // namespace

ToolRun::ToolRun(const Process& process) {
  const auto environment = process.Environment();
  const auto folder = process.Folder();
  call = ReadInvocation(process.argv, environment);
  ns = call.ns;
  try {
    const auto config = ClusterOf(call.cluster, environment, folder);
    server = config.endpoint.server.Text();
    if (ns.empty()) ns = config.default_namespace;
    if (call.tool == Invocation::Tool::kKubectl && Applies() && !call.files.empty())
      files = ReadManifests(call, folder, ns);
  } catch (const Error&) {  // What stays unknown is told if the wait ends for it.
  } catch (const fs::filesystem_error&) {
  }
  if (!call.release.empty()) record.emplace(ns, call.release, environment.variable("HELM_DRIVER"));
}

std::string ToolRun::Text() const {
  if (call.tool == Invocation::Tool::kKubectl) return Printable("kubectl " + call.verb);
  return Printable(fmt::format("helm {}{}{}", call.verb, call.release.empty() ? "" : " ", call.release));
}

bool ToolRun::Applies() const {
  return OneOf(call.verb, {"install", "upgrade", "rollback", "apply", "replace"}) ||
         (call.verb == "create" && !call.files.empty());
}

bool ToolRun::Has(const Deployable& workload) const {
  if (files) {
    return std::ranges::any_of(
        *files, [name = workload.Ref()](const auto& each) { return SameName(each.Ref(), name); });
  }
  const auto& annotations = workload.meta.annotations;
  return record && model::Get(annotations, model::kHelmReleaseAnnotation) == call.release &&
         (ns.empty() || model::Get(annotations, model::kHelmNamespaceAnnotation) == ns);
}

const std::vector<Deployable>* ToolRun::Workloads() const {
  if (files) return &*files;
  return record && record->is_known() ? &record->workloads() : nullptr;
}

}  // namespace podstall::wait
