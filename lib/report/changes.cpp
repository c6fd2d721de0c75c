#include "report/changes.h"

#include <fmt/core.h>

#include "base/mask.h"
#include "base/text.h"

namespace podstall::report {
namespace {

constexpr size_t kMostChangesShown = 10;

std::string ChangeText(const revisions::Change& change) {
  const auto& [field, from, to] = change;
  if (OneOf(from, {"", kMask}) && OneOf(to, {"", kMask}) && from.size() + to.size() > 0)
    return from.empty() ? "added" : to.empty() ? "removed" : "changed";
  const auto shown = [](const std::string& value) { return value.empty() ? "(none)" : value; };
  return from == to ? fmt::format("{} (only what is masked or cut off differs)", shown(to))
                    : fmt::format("{} -> {}", shown(from), shown(to));
}

std::string ChangesTitle(const revisions::Rollout& rollout) {
  const auto* standing = rollout.health == revisions::Health::kServing  ? "still serves"
                         : rollout.health == revisions::Health::kWorked ? "worked"
                                                                        : "shows no sign of having failed";
  return fmt::format("Changed in revision {}, from revision {}, which {}", rollout.to, rollout.from,
                     standing);
}

}  // namespace

std::string ChangesSection(const Item& item, const Terminal& terminal) {
  if (!item.rollout) return "";
  const auto& changes = item.rollout->changes;
  auto out = "\n" + terminal.Paint(ChangesTitle(*item.rollout), Style::kBold) + "\n";
  if (changes.empty()) {
    return out +
           Paragraph(
               "Nothing: the rollout was a restart. Look at what the Pods read as they start, such as a "
               "ConfigMap, a Secret or an image whose tag has moved.",
               terminal, 2);
  }
  bool masked = false;
  for (size_t i = 0; i < std::min(changes.size(), kMostChangesShown); ++i) {
    const auto& [field, from, to] = changes[i];
    masked = masked || Contains(from, kMask) || Contains(to, kMask);
    out += fmt::format("  {}: {}\n", terminal.Paint(field, i == 0 ? Style::kYellow : Style::kPlain),
                       ChangeText(changes[i]));
  }
  if (changes.size() > kMostChangesShown)
    out += fmt::format("  and {} more, which -o json lists\n", changes.size() - kMostChangesShown);
  if (masked && item.rollout->values != revisions::Values::kAll)
    out += Paragraph("--show-values shows the values that are left out.", terminal, 2, Style::kFaint);
  const auto& back = item.rollout->back;
  out += "  To go back:\n";
  for (const auto& command : back.commands) out += "    " + command + "\n";
  out += Paragraph(back.caveat, terminal, 4);
  return out;
}

}  // namespace podstall::report
