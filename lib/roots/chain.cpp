#include "roots/chain.h"

#include <fmt/core.h>

#include <algorithm>

namespace podstall::roots {

Link TenantRoot(const Chain& chain) {
  const auto& own = chain.links.front().ns;
  const auto foreign =
      std::ranges::find_if(chain.links, [&](const Link& link) { return !link.ns.empty() && link.ns != own; });
  if (foreign == chain.links.end()) return chain.links.back();
  return {foreign->kind, foreign->ns, foreign->name, "",
          fmt::format("{} {}/{} is not serving.", foreign->kind, foreign->ns, foreign->name)};
}

}  // namespace podstall::roots
