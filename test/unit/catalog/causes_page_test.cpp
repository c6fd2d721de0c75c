// Generates docs/causes.md from the catalogue.
#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <cstdlib>
#include <fstream>

#include "base/file.h"
#include "base/text.h"
#include "diagnosis/catalogue.h"

namespace podstall::diagnosis {
namespace {

constexpr std::string_view kIntroduction = R"(# Causes

<!-- Generated from lib/diagnosis/catalogue_*. Edit those, then run
     PODSTALL_UPDATE=1 build/bin/catalog_test "docs/causes.md*" -->

Every stall has a *holder*, the layer to look at first, and a *cause* from this closed list. A cause in
italics is a general one: podstall uses it where the evidence names nothing more exact, and quotes the text.
You can teach it more wordings with [`patterns`](configuration.md#patterns).

`podstall explain POD -n NAMESPACE` prints the commands below with the names filled in. It adds `--previous`
to `kubectl logs` where the log that matters is that of the run before, and looks under
`initContainers` for an init container or sidecar.

)";

std::string HolderText(Cause cause) {
  if (HolderOf(cause) == HolderOf(cause, true)) return fmt::format("`{}`", Name(HolderOf(cause)));
  return fmt::format("`{}` or `{}`", Name(HolderOf(cause, true)), Name(HolderOf(cause)));
}

std::string Index() {
  std::string table = "| Holder | Causes |\n|---|---|";
  std::string holder;
  for (size_t i = 0; i < kCauseCount; ++i) {
    const auto cause = static_cast<Cause>(i);
    if (HolderText(cause) == holder) {
      table += ",";
    } else {
      table += fmt::format("{}\n| {} |", holder.empty() ? "" : " |", HolderText(cause));
      holder = HolderText(cause);
    }
    table += fmt::format(" [{0}{1}{0}](#{2})", IsGeneral(cause) ? "*" : "", Name(cause),
                         absl::AsciiStrToLower(std::string(Name(cause))));
  }
  return table + " |\n";
}

// What the page shows in place of the finding's subject.
std::string SubjectOf(const CauseRow& row) {
  for (const std::string_view command : row.commands) {
    for (const std::string name : {"claim", "configmap", "image", "secret"}) {
      if (Contains(command, "<" + name + ">")) return absl::AsciiStrToUpper(name);
    }
  }
  return "KIND/NAME";
}

std::string SectionOf(Cause cause) {
  const CauseRow& row = RowOf(cause);
  Finding finding;
  finding.cause = cause;
  finding.holder = HolderOf(cause) == Holder::kInitContainer ? Holder::kInitContainer : Holder::kAppContainer;
  finding.container = "CONTAINER";
  finding.source = "REGISTRY";
  finding.subject = SubjectOf(row);
  finding.has_log = HolderOf(cause, true) == Holder::kInitContainer || HolderOf(cause) == Holder::kProbe;
  auto commands = Advise(finding, {.kind = "Pod", .ns = "NAMESPACE", .name = "POD", .node = "NODE"}).next;
  commands.pop_back();  // `kubectl describe`, which is the same for every cause.
  return fmt::format(
      "\n## {}\n\n{}\n\nHolder: {}.{}\n\n```sh\n{}\n```\n\n**Fix.** {}\n\n**Prevention.** {}\n", Name(cause),
      row.meaning, HolderText(cause),
      IsDefinite(cause) ? " A definite error: by default it is a stall after 1 minute." : "",
      Join(commands, "\n"), row.fix, row.prevention);
}

std::string SectionOf(const SubcauseRow& row) {
  const bool of_claim = row.cause == Cause::kUnboundClaim;
  const Finding finding{.holder = Holder::kAppContainer,
                        .subcause = FindSubcause(row.name),
                        .container = "CONTAINER",
                        .subject = of_claim ? "CLAIM" : "IMAGE",
                        .facts = {.detail = of_claim ? "VOLUME" : ""}};
  auto commands = Advise(finding, {.kind = "Pod", .ns = "NAMESPACE", .name = "POD", .node = "NODE"}).next;
  commands.pop_back();
  return fmt::format(
      "\n### {}\n\n{}\n\n```sh\n{}\n```\n{}", row.section.title, row.section.meaning, Join(commands, "\n"),
      row.fix.empty()
          ? ""
          : fmt::format("\n**Fix.** {}\n\n**Prevention.** {}\n", row.fix, row.section.prevention));
}

std::string Subcauses() {
  std::string table = "| Subcause | Means | Fix |\n|---|---|---|\n";
  std::string name;
  const auto upper = [&](std::string_view placeholder) {
    return std::string_view(name = absl::AsciiStrToUpper(std::string(placeholder.substr(1))));
  };
  for (size_t i = 0; i < kSubcauseRowCount; ++i) {
    const auto& row = SubcauseRowAt(i);
    if ((row.flags & kPublic) != 0 && FindSubcause(row.name) == static_cast<Subcause>(i + 1))
      table += fmt::format("| `{}` | {} | {} |\n", row.name, row.section.meaning, Fill(row.fix, upper).text);
  }
  return table;
}

std::string RootCauses() {
  std::string table = "| Cause | The root is |\n|---|---|\n";
  for (const auto& root : rows::kRootCauses) table += fmt::format("| `{}` | {} |\n", root.name, root.meaning);
  return table;
}

std::string CausesPage() {
  std::string page = std::string(kIntroduction) + Index();
  for (size_t i = 0; i < kCauseCount; ++i) page += SectionOf(static_cast<Cause>(i));
  page +=
      "\n## Special cases\n\nThese keep the name of their cause, but have a message and advice of their "
      "own.\n";
  for (size_t i = 0; i < kSubcauseRowCount; ++i) {
    if (!SubcauseRowAt(i).section.title.empty()) page += SectionOf(SubcauseRowAt(i));
  }
  return page +
         "\n## Subcauses\n\nA subcause says [why](why.md), under any cause. The message ties it to the Pod's "
         "spec, "
         "and the fix then has the real names.\n\n" +
         Subcauses() +
         "\n## Root causes\n\nA [root](roots.md) that is a stalled workload has that workload's cause. Any "
         "other has one of these.\n\n" +
         RootCauses();
}

TEST_CASE("docs/causes.md is what the catalogue says") {
  const std::string page = CausesPage();
  for (size_t i = 0; i < kCauseCount; ++i) {
    CHECK(Contains(page, "\n## " + std::string(Name(static_cast<Cause>(i))) + "\n"));
  }
  if (std::getenv("PODSTALL_UPDATE") != nullptr) std::ofstream("docs/causes.md") << page;
  INFO(R"(To regenerate it, run: PODSTALL_UPDATE=1 build/bin/catalog_test "docs/causes.md*")");
  CHECK((ReadFile("docs/causes.md", 1 << 20) == page));
}

}  // namespace
}  // namespace podstall::diagnosis
