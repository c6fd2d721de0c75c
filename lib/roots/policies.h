#pragma once

#include "roots/edges.h"

// A policy is blamed only if it is sure to block. What cannot be told, such as whether an ipBlock holds a
// Pod's address, counts as allowed.
namespace podstall::roots {

// Labels, of which there may be more than are known.
struct Labels {
  model::StringMap known;
  bool complete = false;
};

// One end of a connection.
struct Party {
  std::string ns;
  Labels pod;
  bool host_network = false;
};

// Where a connection goes.
struct Destination {
  Party server;
  int port = 0;          // On the server's Pod. 0 if it is not known.
  std::string protocol;  // Empty if it is not known.
};

// The policies to mend: of the client, of the server, or both.
struct Block {
  const model::NetworkPolicy *egress = nullptr, *ingress = nullptr;
  Destination to;
  std::string engine;  // The agent of another engine, if one runs and its policies cannot be seen.
};

// Each sort of Pod behind a Service, with the port to which it sends `port`. Never empty.
[[nodiscard]] std::vector<Destination> DestinationsOf(RootInput& input, const model::Service& service,
                                                      const state::EndpointsState& endpoints, int port,
                                                      bool one_pod);

// What keeps `from` from all of `destinations`. A Pod that the policies shut out as well, and that got past a
// call which is `alike`, disproves that. Such a call names `service`, unless that is empty.
[[nodiscard]] std::optional<Block> FindBlock(RootInput& input, const Stall& from,
                                             std::span<const Destination> destinations,
                                             std::string_view service,
                                             const std::function<bool(const dependencies::Wait&)>& alike);

[[nodiscard]] Edge Blame(const Block& block, const dependencies::Wait& wait, diagnosis::RootName row,
                         diagnosis::Placeholders values);

// Whether a rule lists ports, and one of them may be this one.
[[nodiscard]] bool ListsPort(const model::PolicyRule& rule, int port, std::string_view protocol);
// False if namespaces can be seen, and the selector selects none of them.
[[nodiscard]] bool MaySelectNamespace(RootInput& input, const model::LabelSelector& selector);

[[nodiscard]] bool HasPolicies(RootInput& input, const std::string& ns);

}  // namespace podstall::roots
