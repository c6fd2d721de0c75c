#include "roots/chain.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "diagnosis/catalogue.h"

namespace podstall::roots {

bool Link::IsAbsent() const {
  return diagnosis::NatureOfRoot(cause) == diagnosis::RootCause::Nature::kAbsent;
}

Links SharedLinks(std::vector<Link> links) {
  Links shared;
  shared.reserve(links.size());
  for (auto& link : links) shared.emplace_back(std::make_shared<const Link>(std::move(link)));
  return shared;
}

Link& Edit(Shared<Link>& link) {
  const auto copy = std::make_shared<Link>(*link);
  link = {copy};
  return *copy;
}

std::string Chain::Fix(const std::string& otherwise) const {
  const auto& what = fix.empty() ? otherwise : fix;
  if (owner.empty()) return what;
  return what + " " + diagnosis::DescribeRoot("EditOwner", {}, {{"owner", owner}}).sentence;
}

void Chain::DropUntrusted() {
  for (auto& shared : links) {
    if (shared->quote.empty() && shared->full_message.empty()) continue;
    auto& link = Edit(shared);
    link.quote = link.full_message = Untrusted();
  }
}

Link TenantRoot(const Chain& chain) {
  if (chain.links.empty()) return {};
  const auto& own = chain.links.front()->ns;
  const auto first_foreign = std::ranges::find_if(
      chain.links, [&](const auto& link) { return !link->ns.empty() && link->ns != own; });
  if (first_foreign == chain.links.end()) {
    auto root = *chain.root();
    if (!root.tenant_message.empty()) root.message = std::exchange(root.tenant_message, "");
    return root;
  }
  const auto& foreign = *first_foreign;
  if (foreign->kind != "Service") return {};
  return {foreign->kind, foreign->ns, foreign->name, "",
          fmt::format("Service {}/{} is not serving this Pod.", foreign->ns, foreign->name)};
}

}  // namespace podstall::roots
