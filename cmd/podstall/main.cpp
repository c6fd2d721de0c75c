#include <fmt/core.h>
#include <malloc.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>

#include "base/error.h"
#include "base/near_miss.h"
#include "base/text.h"
#include "commands.h"
#include "connection_flags.h"
#include "model/selector.h"

namespace podstall::cmd {
namespace {

constexpr int kExitError = 2;

// What the chosen subcommand does. It runs once every flag has been read.
using Action = std::function<int()>;

// Adds a subcommand that calls `command` with the flags that `add_flags` declares, and returns them.
template <class Flags>
std::shared_ptr<Flags> AddCommand(CLI::App& app, const char* name, const char* summary,
                                  void (*add_flags)(CLI::App&, Flags&),
                                  int (*command)(const ClusterFlags&, const Flags&),
                                  const ClusterFlags& cluster, Action& action) {
  auto flags = std::make_shared<Flags>();
  auto* subcommand = app.add_subcommand(name, summary);
  subcommand->footer(
      "kubectl's flags work here too: -n, -A, -l, --context, --as and the others in the main --help.");
  add_flags(*subcommand, *flags);
  subcommand->callback(
      [=, &cluster, &action] { action = [=, &cluster] { return command(cluster, *flags); }; });
  return flags;
}

CLI::Option* AddDuration(CLI::App& app, const std::string& name, std::optional<Duration>& value,
                         const char* help) {
  const auto read = [&value, name](const std::string& text) {
    value = ParseDuration(text);
    if (!value)
      throw Error(
          fmt::format("{}: \"{}\" is not a duration; write one such as 30s, 5m or 1h30m", name, text));
  };
  return app.add_option_function<std::string>(name, read, help)->type_name("DURATION");
}

void AddClusterFlags(CLI::App& app, ClusterFlags& flags) {
  AddConnectionFlags(app, flags.connection);
  app.add_option("-n,--namespace", flags.ns, "Look at this namespace only")->type_name("NAME");
  app.add_flag("-A,--all-namespaces", flags.all_namespaces, "Look at all namespaces");
  const auto read_selector = [&flags](const std::string& text) {
    flags.selector = text;
    const model::Selector checked(text);
  };
  app.add_option_function<std::string>("-l,--selector", read_selector, "Look only at Pods with these labels")
      ->type_name("SELECTOR");
}

void AddWebhookFlags(CLI::App& app, RunFlags& flags) {
  auto* listen = app.add_option("--webhook-listen", flags.webhook_listen,
                                "Where to serve the webhook that sets init requests")
                     ->type_name("ADDR");
  const auto add = [&](const char* name, std::string& value, const char* type, const char* help) {
    return app.add_option(name, value, help)->type_name(type)->needs(listen);
  };
  listen->needs(add("--webhook-cert-file", flags.webhook_cert_file, "FILE",
                    "Its certificate; read again when it changes"));
  listen->needs(add("--webhook-key-file", flags.webhook_key_file, "FILE", "The certificate's key"));
  add("--healing-configmap", flags.healing_configmap, "NAME",
      "The record of init containers that keep their requests")
      ->capture_default_str();
  add("--healing-namespace", flags.healing_namespace, "NAME",
      "The record's namespace, whose Pods are left alone (default: podstall's own)");
}

void AddRunFlags(CLI::App& app, RunFlags& flags) {
  app.add_option("--config", flags.config, "The YAML configuration; read again when it changes")
      ->type_name("FILE");
  app.add_flag("--check-config", flags.check_config, "Check the configuration and exit");
  app.add_option("--listen", flags.listen, "Where to serve /metrics, /healthz and /readyz")
      ->type_name("ADDR")
      ->capture_default_str();
  AddDuration(app, "--stall-after", flags.stall_after, "Replaces every stage's and cause's time limit");
  app.add_flag("--dry-run", flags.dry_run, "Write nothing to the cluster");
  app.add_flag("--leader-elect", flags.leader_elect,
               "Report only while holding a Lease, for several replicas");
  app.add_option("--leader-elect-namespace", flags.lease_namespace,
                 "The Lease's namespace (default: podstall's own)")
      ->type_name("NAME");
  app.add_option("--leader-elect-name", flags.lease_name, "The Lease's name")
      ->type_name("NAME")
      ->capture_default_str();
  app.add_option("--log-format", flags.log_format, "Overrides log.format")
      ->check(CLI::IsMember({"text", "json"}));
  app.add_option("--log-level", flags.log_level, "Overrides log.level")
      ->check(CLI::IsMember({"debug", "info", "warn", "error"}));
  app.add_option("--history", flags.history, "Record each stall in this SQLite file; overrides history.file")
      ->type_name("FILE");
  AddWebhookFlags(app, flags);
}

void AddShowValues(CLI::App& app, bool& show_values) {
  app.add_flag("--show-values", show_values, "Show the values that a rollout changed, which may be secrets");
}

// What to judge, and how.
void AddJudgementFlags(CLI::App& app, ExplainFlags& flags) {
  app.add_option("-f,--filename", flags.files,
                 "Read saved objects from files, folders or - instead of a cluster")
      ->type_name("FILE");
  const auto read_time = [&flags](const std::string& text) {
    flags.at = ParseTime(text);
    if (!flags.at) {
      throw Error(fmt::format("--at: \"{}\" is not a time; write one such as 2026-01-02T15:04:05Z", text));
    }
  };
  app.add_option_function<std::string>("--at", read_time, "Judge as of this time")->type_name("TIME");
  AddDuration(app, "--stall-after", flags.stall_after, "Replaces every stage's and cause's time limit");
  app.add_option("--config", flags.config, "The controller's configuration, for its limits and patterns")
      ->type_name("FILE");
  AddShowValues(app, flags.show_values);
}

void AddExplainFlags(CLI::App& app, ExplainFlags& flags) {
  app.add_option("target", flags.target, "A Pod's name, or any KIND/NAME such as deployment/web")
      ->type_name("");
  AddJudgementFlags(app, flags);
  app.add_option("-o,--output", flags.output, "The output format: wide has a row for each Pod, with its node")
      ->check(CLI::IsMember({"text", "wide", "json", "yaml"}));
  const auto read_tail = [&flags](const std::string& text) {
    constexpr size_t kMostLines = 5000;
    flags.tail = ParseNumber<size_t>(text);
    if (flags.tail.value_or(0) == 0 || flags.tail > kMostLines)
      throw Error(
          fmt::format("--tail: \"{}\" is not a number of lines from 1 to {}", Printable(text), kMostLines));
  };
  app.add_option_function<std::string>("--tail", read_tail, "Show this many lines of the log (default: 15)")
      ->type_name("N");
}

void AddUiFlags(CLI::App& app, UiFlags& flags) {
  AddJudgementFlags(app, flags.explain);
  app.add_option("--listen", flags.listen,
                 "Where to serve the page (default: 127.0.0.1:8081, or a free port)")
      ->type_name("ADDR");
  app.add_option("--allow-host", flags.allowed_hosts,
                 "A name or address, besides loopback, by which the page may be opened")
      ->type_name("HOST")
      ->delimiter(',');
  app.add_option("--page-token-file", flags.token_file, "Answer only readers who have the token in this file")
      ->type_name("FILE");
  app.add_option("--history", flags.history, "Record each stall in this SQLite file, and show past ones")
      ->type_name("FILE");
}

void AddMcpFlags(CLI::App& app, McpFlags& flags) {
  AddJudgementFlags(app, flags.explain);
  app.get_option("-f")->description("Read saved objects from files or folders instead of a cluster");
  app.add_option("--history", flags.history, "The file that run or ui records in")->type_name("FILE");
}

void AddHistoryFlags(CLI::App& app, HistoryFlags& flags) {
  app.add_option("--history", flags.file, "The file that run or ui records in")
      ->type_name("FILE")
      ->capture_default_str();
  AddDuration(app, "--since", flags.since, "Leave out what ended longer ago than this");
  app.add_option("-o,--output", flags.output, "The output format: wide adds each stall's sentence")
      ->check(CLI::IsMember({"text", "wide", "json"}));
  app.footer("It needs no cluster, and shows every namespace in the file unless -n names one.");
}

void AddWaitFlags(CLI::App& app, WaitFlags& flags) {
  app.add_option("target", flags.target, "KIND/NAME of each workload, Pod, custom resource, Service or claim")
      ->type_name("");
  app.add_option("-f,--filename", flags.files, "Wait for the workloads in these files, folders or -")
      ->type_name("FILE");
  const auto read_factor = [&flags](const std::string& text) {
    flags.max_slowdown = ParseNumber<double>(text);
    if (flags.max_slowdown.value_or(0) < 1)
      throw Error(
          fmt::format("--max-slowdown: \"{}\" is not a factor of at least 1, such as 2 or 1.5", text));
  };
  app.add_option_function<std::string>("--max-slowdown", read_factor,
                                       "Fail if a new revision starts more than this many times as slowly")
      ->type_name("FACTOR");
  app.add_option("-o,--output", flags.output, "The output format: json and markdown are a report at the end")
      ->check(CLI::IsMember({"text", "json", "markdown"}));
  app.footer(
      "-l chooses workloads by their labels. After -- comes a command, such as helm upgrade: wait runs it,\n"
      "and follows the workloads that it creates or changes.\n" +
      app.get_footer());
  AddDuration(app, "--timeout", flags.timeout, "Give up after this long (default and 0: never)");
  AddDuration(app, "--stall-after", flags.stall_after, "Replaces every stage's and cause's time limit");
  app.add_option("--config", flags.config, "The controller's configuration, for its limits and patterns")
      ->type_name("FILE");
  app.add_option("--summary-file", flags.summary_file, "Write the verdict and its cause to this file too")
      ->type_name("FILE");
  app.add_flag("--allow-empty", flags.allow_empty, "Succeed where there is no workload to wait for");
  app.add_flag("--show-logs", flags.show_logs,
               "Show what containers and probes wrote, which may hold secrets");
  AddShowValues(app, flags.show_values);
}

void AddStartupFlags(CLI::App& app, StartupFlags& flags) {
  app.add_option("target", flags.target, "KIND/NAME such as deployment/web; without it, workloads are ranked")
      ->type_name("");
  app.add_option("-f,--filename", flags.files,
                 "Read saved objects from files, folders or - instead of a cluster")
      ->type_name("FILE");
  app.add_option("-o,--output", flags.output, "The output format")->check(CLI::IsMember({"text", "json"}));
}

void AddOverheadFlags(CLI::App& app, OverheadFlags& flags) {
  app.add_option("-f,--filename", flags.files,
                 "Read manifests or saved objects from files, folders or - instead of a cluster")
      ->type_name("FILE");
  app.add_option("--config", flags.config, "The controller's configuration, for initRequests.raise")
      ->type_name("FILE");
  app.add_option("-o,--output", flags.output,
                 "The output format: patch is for Kustomize, commands for a shell")
      ->check(CLI::IsMember({"text", "wide", "json", "patch", "commands"}));
}

// kubectl takes -n=NAME and -o=json, which CLI11 would read as values that begin with "=".
// It also takes --token=, as an unset variable leaves it, for which CLI11 would use up the next word.
// CLI11 wants the arguments last first.
std::vector<std::string> Arguments(std::span<char*> words) {
  std::vector<std::string> arguments;
  for (std::string word : words) {
    if (word.size() > 3 && word[0] == '-' && word[1] != '-' && word[2] == '=') word.erase(2, 1);
    const bool empty_value = word.starts_with("--") && word.find('=') == word.size() - 1;
    if (empty_value) word.pop_back();
    arguments.push_back(std::move(word));
    if (empty_value) arguments.emplace_back();
  }
  std::ranges::reverse(arguments);
  return arguments;
}

// Throws Error unless `word` is a command.
void RequireCommand(const CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const auto* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (std::ranges::count(names, word) > 0) return;
  const auto near = NearMiss(word, names);
  throw Error(fmt::format("unknown command \"{}\"; {}", word,
                          near ? "did you mean " + *near + "?" : "the commands are " + Join(names, ", ")));
}

// What to try after a mistake in the arguments.
std::string Hint(const CLI::App& app) {
  const auto commands = app.get_subcommands();
  const CLI::App* command = commands.empty() ? &app : commands.front();
  std::vector<std::string> flags;
  for (const auto* owner : {&app, command}) {
    for (const auto* option : owner->get_options())
      std::ranges::copy(option->get_lnames(), std::back_inserter(flags));
  }
  std::ranges::sort(flags);
  flags.erase(std::unique(flags.begin(), flags.end()), flags.end());
  for (const auto& word : app.remaining(/*recurse=*/true)) {
    if (!word.starts_with("--")) continue;
    const auto typed = word.substr(2, word.find('=') - 2);
    if (const auto near = NearMiss(typed, flags); near && near != typed)
      return "did you mean --" + *near + "?";
  }
  return fmt::format("see {}{} --help", app.get_name(), commands.empty() ? "" : " " + command->get_name());
}

int Main(const std::string& name, std::span<char*> words) {
  CLI::App app("Finds stalled Kubernetes Pods, and says what holds them and why.", name);
  app.set_version_flag("--version", "podstall " PODSTALL_VERSION);
  app.fallthrough()->require_subcommand(0, 1);
  ClusterFlags cluster;
  AddClusterFlags(app, cluster);

  Action action;
  AddCommand(app, "run", "Run the controller", AddRunFlags, Run, cluster, action);
  AddCommand(app, "explain", "Diagnose what is starting or stalled (exit 0: no stall, 1: a stall, 2: error)",
             AddExplainFlags, Explain, cluster, action);
  const auto wait = AddCommand(
      app, "wait", "Wait for a rollout (exit 0: done, 1: stalled or failed, 2: error, 3: timed out)",
      AddWaitFlags, Wait, cluster, action);
  AddCommand(app, "startup", "Show where start-up time goes, by step and revision", AddStartupFlags, Startup,
             cluster, action);
  AddCommand(app, "ui", "Serve a page of stalls, start-up times and init overhead", AddUiFlags, Ui, cluster,
             action);
  AddCommand(app, "history", "Show past stalls, with their roots and outcomes", AddHistoryFlags, History,
             cluster, action);
  AddCommand(app, "overhead", "Show what init containers keep reserved, and recommend requests",
             AddOverheadFlags, Overhead, cluster, action);
  AddCommand(app, "mcp", "Answer an AI agent by the Model Context Protocol, on standard input and output",
             AddMcpFlags, Mcp, cluster, action);
  std::string topic;
  app.add_subcommand("help", "Show this help, or that of a command")
      ->add_option("command", topic)
      ->type_name("");
  app.add_subcommand("version", "Print the version");

  try {
    // What follows "--" is wait's command, word for word. To the other subcommands it is arguments.
    const auto dashes = std::ranges::find_if(words, [](std::string_view word) { return word == "--"; });
    app.parse(Arguments({words.begin(), dashes}));
    if (dashes != words.end() && app.got_subcommand("wait")) {
      wait->command.assign(dashes + 1, words.end());
    } else if (dashes != words.end()) {
      app.parse(Arguments(words));
    }
    if (app.got_subcommand("version")) app.parse("--version");
    if (!topic.empty()) RequireCommand(app, topic);
    if (app.got_subcommand("help")) app.parse(topic + " --help");
  } catch (const CLI::Success& request) {  // --help or --version.
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto unknown = app.remaining();
    if (app.get_subcommands().empty() && !unknown.empty() && !unknown.front().starts_with('-'))
      RequireCommand(app, unknown.front());
    throw Error(fmt::format("{}; {}", error.what(), Hint(app)));
  }
  if (action) return action();
  fmt::print(stderr, "{}", app.help());
  return kExitError;
}

}  // namespace
}  // namespace podstall::cmd

int main(int argc, char** argv) {
  using namespace podstall;
  std::signal(SIGPIPE, SIG_IGN);  // A closed connection is an error to handle, not a reason to die.
  std::signal(SIGXFSZ, SIG_IGN);  // So is a limit on the size of files.
  // Left to itself, malloc learns to keep blocks as large as a scrape or a Pod table, once in each thread.
  mallopt(M_MMAP_THRESHOLD, 512 << 10);
  mallopt(M_TRIM_THRESHOLD, 2 << 20);
  mallopt(M_ARENA_MAX, 2);  // What one thread has freed can then serve another.
  const bool plugin = std::string_view(argv[0]).ends_with("kubectl-podstall");
  try {
    return cmd::Main(plugin ? "kubectl podstall" : "podstall", {argv + 1, argv + argc});
  } catch (const std::bad_alloc&) {
    std::fputs("podstall: out of memory\n", stderr);
    return cmd::kExitError;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "podstall: %s\n", Printable(error.what()).c_str());
    return cmd::kExitError;
  }
}
