#include "wait/invocation.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"

namespace podstall::wait {
namespace {

using Tool = Invocation::Tool;

// The flags of these tools that take the next word as their value.
bool TakesValue(const std::string& flag, std::string_view next) {
  static const RE2 kFlags(
      "-[bcefklnopsv]|--(as|as-group|as-uid|burst-limit|(ca|cert|key)-file|cache-dir|certificate-authority|"
      "client-(certificate|key)|cluster|colou?r|content-cache|context|description|filename|filter|history-"
      "max|"
      "keyring|kube-(apiserver|as-group|as-user|ca-file|context|tls-server-name|token)|kubeconfig|kuberc|"
      "kustomize|labels|name-template|namespace|output|password|post-renderer(-args)?|qps|registry-config|"
      "repo|"
      "repository-(cache|config)|request-timeout|selector|server|set(-file|-json|-literal|-string)?|timeout|"
      "tls-server-name|token|user|username|values|version)");
  return RE2::FullMatch(flag, kFlags) || (flag == "--server-side" && OneOf(next, {"true", "false", "auto"}));
}

// A command line as Go's pflag reads it: "--flag x", "--flag=x", "-nx", and "-in x" for "-i -n x".
class CommandLine {
 public:
  explicit CommandLine(std::span<const std::string> words) {
    for (size_t i = 1; i < words.size() && words[i] != "--"; ++i) {
      if (words[i].size() < 2 || words[i].front() != '-') {
        plain_.push_back(words[i]);
        continue;
      }
      const auto next = i + 1 < words.size() ? words[i + 1] : "";
      for (auto word = words[i]; word != "-";) {
        const auto flag = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
        const auto rest = word.substr(flag.size());
        word = "-";
        if (rest.starts_with('=')) {
          flags_.emplace_back(flag, rest.substr(1));
        } else if (TakesValue(flag, next)) {
          flags_.emplace_back(flag, rest.empty() ? next : rest);
          if (rest.empty()) ++i;
        } else {
          flags_.emplace_back(flag, "true");
          word += rest;
        }
      }
    }
  }

  [[nodiscard]] std::string Plain(size_t place) const { return place < plain_.size() ? plain_[place] : ""; }

  [[nodiscard]] std::vector<std::string> All(std::initializer_list<std::string_view> names) const {
    std::vector<std::string> values;
    for (const auto& [name, value] : flags_) {
      if (OneOf(name, names)) values.push_back(value);
    }
    return values;
  }
  [[nodiscard]] std::string Last(std::initializer_list<std::string_view> names,
                                 const std::string& otherwise = "") const {
    const auto values = All(names);
    return values.empty() ? otherwise : values.back();
  }
  [[nodiscard]] bool IsOn(std::initializer_list<std::string_view> names) const {
    return !OneOf(Last(names), {"", "0", "f", "F", "false", "False", "FALSE", "none"});
  }

 private:
  std::vector<std::string> plain_;
  std::vector<std::pair<std::string, std::string>> flags_;
};

// Helm is often installed as "helm3" or "helm-v3.19", and its image is "helm:3".
Tool ToolOf(const std::string& path) {
  static const RE2 kHelm("helm([^a-z].*)?"), kKubectl("(kubectl|oc)([-_.]?v?[0-9].*)?");
  const auto program = std::filesystem::path(path).filename().string();
  if (program == "helmfile") return Tool::kHelmfile;
  if (RE2::FullMatch(program, kHelm)) return Tool::kHelm;
  return RE2::FullMatch(program, kKubectl) ? Tool::kKubectl : Tool::kOther;
}

void ReadHelm(const CommandLine& words, const kube::Environment& environment, Invocation& call) {
  call.ns = words.Last({"-n", "--namespace"}, environment.variable("HELM_NAMESPACE"));
  call.cluster.context = words.Last({"--kube-context"}, environment.variable("HELM_KUBECONTEXT"));
  call.cluster.server = words.Last({"--kube-apiserver"}, environment.variable("HELM_KUBEAPISERVER"));
  if (call.tool == Tool::kHelmfile) return;  // The Helm that it starts does the work.
  if (OneOf(call.verb, {"un", "del", "delete"})) call.verb = "uninstall";
  call.writes = OneOf(call.verb, {"install", "upgrade", "rollback", "uninstall", "test"});
  if (!words.IsOn({"-g", "--generate-name"}) && words.Last({"--name-template"}).empty())
    call.release = words.Plain(1);
  call.rolls_back = words.IsOn({"--atomic"}) || words.IsOn({"--rollback-on-failure"});
}

void ReadKubectl(const CommandLine& words, Invocation& call) {
  call.ns = words.Last({"-n", "--namespace"});
  call.cluster.context = words.Last({"--context"});
  call.cluster.cluster = words.Last({"--cluster"});
  call.cluster.server = words.Last({"-s", "--server"});
  call.writes = !OneOf(call.verb, {"", "annotate", "api-resources", "api-versions", "auth", "cluster-info",
                                   "config", "cp", "describe", "diff", "events", "get", "kustomize", "label",
                                   "logs", "port-forward", "top", "version", "wait"}) &&
                !(call.verb == "rollout" && OneOf(words.Plain(1), {"status", "history"})) &&
                !(call.verb == "create" && !OneOf(words.Plain(1), {"", "deploy", "deployment", "job"}));
  for (const auto& list : words.All({"-f", "--filename"})) {
    for (const auto file : absl::StrSplit(list, ',')) call.files.emplace_back(file);
  }
  call.recursive = words.IsOn({"-R", "--recursive"});
  call.selector = words.Last({"-l", "--selector"});
}

}  // namespace

bool Invocation::MustEndByItself() const {
  return IsHelmAtWork() && (rolls_back || OneOf(verb, {"rollback", "uninstall"}));
}

std::span<const std::string> Unwrapped(std::span<const std::string> argv) {
  const auto program = argv.empty() ? "" : std::filesystem::path(argv.front()).filename().string();
  if (!OneOf(program, {"env", "nice", "nohup", "stdbuf", "time", "timeout"})) return argv;
  const auto is_tool = [](const std::string& word) {
    return !Contains(word, "=") && ToolOf(word) != Tool::kOther;
  };
  return {std::ranges::find_if(argv, is_tool), argv.end()};
}

Invocation ReadInvocation(std::span<const std::string> argv, const kube::Environment& environment) {
  Invocation call{.tool = argv.empty() ? Tool::kOther : ToolOf(argv.front())};
  if (call.tool == Tool::kOther) return call;
  const CommandLine words(argv);
  call.verb = words.Plain(0);
  call.cluster.kubeconfig = words.Last({"--kubeconfig"});
  call.tool == Tool::kKubectl ? ReadKubectl(words, call) : ReadHelm(words, environment, call);
  if (words.IsOn({"--dry-run"}) || words.IsOn({"-h", "--help"})) call.writes = false;
  return call;
}

}  // namespace podstall::wait
