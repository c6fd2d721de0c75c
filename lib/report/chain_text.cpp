#include "report/chain_text.h"

#include "inspector/scope.h"

namespace podstall::report {

std::string LinkText(const roots::Link& link, std::string_view here) {
  auto text = inspector::Target{link.kind, link.name}.Text();
  if (!link.ns.empty() && link.ns != here) text += " in namespace " + link.ns;
  if (!link.cause.empty()) text += " (" + link.cause + ")";
  return text;
}

std::string DrawChain(const roots::Chain& chain, std::string_view here, const Terminal& terminal) {
  std::string out;
  for (const auto& shared : chain.links) {
    const auto& link = *shared;
    if (&shared == &chain.links.back()) {
      out += "  " + terminal.Paint(LinkText(link, here), Style::kRed) + "  <-- the root\n";
      out += Fold(MessageOf(link), terminal, "     ", Style::kBold) +
             Fold(QuoteLine(link), terminal, "     ", Style::kPlain);
    } else {
      out += "  " + terminal.Paint(LinkText(link, here), Style::kPlain) + "\n";
      out += link.message.empty() ? "  |\n" : Fold(MessageOf(link), terminal, "  |  ", Style::kFaint);
    }
  }
  return out;
}

}  // namespace podstall::report
