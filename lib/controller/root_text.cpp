#include "controller/root_text.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <map>
#include <tuple>

#include "base/text.h"

namespace podstall::controller {
namespace {

// Well below the 2,048 bytes that Mimir and Cortex allow a label's value by default.
constexpr size_t kMaxSentence = 400;
constexpr size_t kMaxCommand = 1000;

std::string ExplainCommand(const Root::Workload& workload) {
  auto command = fmt::format("kubectl podstall explain -n {}", ShellQuote(workload.ns));
  // An owner reference may hold any text, and quotes do not keep a program from reading "-x" as a flag.
  const auto target = ShellQuote(absl::AsciiStrToLower(workload.name.kind) + "/" + workload.name.name);
  if (!workload.name.kind.starts_with('-') && command.size() + target.size() < kMaxCommand)
    command += " " + target;
  return command;
}

}  // namespace

std::vector<Root> RootsOf(const std::vector<const Root::Workload*>& workloads) {
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, Root> by_name;
  const auto root_named = [&](std::string_view kind, std::string_view ns, std::string_view name) -> Root& {
    return by_name.try_emplace({ns, kind, name}, Root{kind, ns, name}).first->second;
  };
  for (const auto* workload : workloads) {
    if (!workload->stalled) continue;
    if (const auto* root = workload->chain ? workload->chain->root() : nullptr) {
      root_named(root->kind, root->ns, root->name).held.push_back(workload);
    } else {
      root_named(workload->name.kind, workload->ns, workload->name.name).itself = workload;
    }
  }
  std::vector<Root> roots;
  roots.reserve(by_name.size());
  for (auto& [name, root] : by_name) roots.push_back(std::move(root));
  return roots;
}

RootText TextOf(const Root& root) {
  const auto* chain = root.held.empty() ? nullptr : root.held.front()->chain.get();
  const auto fix = chain != nullptr ? AsLabel(chain->Fix()) : "";
  // A stall's own message stays as it is while only details change, and so does its series.
  if (root.itself != nullptr)
    return {std::string(Name(root.itself->cause)), std::string(root.itself->subcause),
            AsLabel(root.itself->message), fix, ExplainCommand(*root.itself)};
  const auto& first = *root.held.front();
  const auto& [link, next] = std::tie(*first.chain->root(), first.chain->next);
  // A command that is cut short could do something else.
  const bool fits = !next.empty() && next.front().size() <= kMaxCommand;
  return {link.cause, link.subcause, AsLabel(link.message), fix, fits ? next.front() : ExplainCommand(first)};
}

std::string AsLabel(std::string_view sentence) { return Printable(sentence, kMaxSentence); }

}  // namespace podstall::controller
