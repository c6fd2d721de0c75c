#pragma once

#include "report/table.h"
#include "roots/chain.h"

namespace podstall::report {

// "statefulset/db in namespace data (ImageNotFound)". The namespace is left out if it is `here`.
[[nodiscard]] std::string LinkText(const roots::Link& link, std::string_view here);

// The way from a workload of namespace `here` down to its root, with a sentence on each object.
[[nodiscard]] std::string DrawChain(const roots::Chain& chain, std::string_view here,
                                    const Terminal& terminal);

}  // namespace podstall::report
