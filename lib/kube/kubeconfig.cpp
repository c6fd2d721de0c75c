#include <fmt/core.h>

#include <map>
#include <set>

#include "base/text.h"
#include "kube/cluster_config.h"
#include "kube/kubeconfig_entries.h"

namespace podstall::kube {
namespace {

using yaml::Node;

constexpr size_t kMaxNameListBytes = 300;

// The clusters, the users or the contexts of all files, by name.
class Section {
 public:
  explicit Section(std::string kind) : kind_(std::move(kind)) {}

  void Merge(const Node& file) {
    std::set<std::string> seen;
    for (const Node& entry : file[kind_ + "s"].Items()) {
      const std::string name = entry["name"].Text();
      if (!seen.insert(name).second) {
        entry.Fail(fmt::format("a second {} is named \"{}\"; rename or remove one", kind_, name));
      }
      entries_.try_emplace(name, entry[kind_]);
    }
  }

  [[nodiscard]] bool empty() const { return entries_.empty(); }

  [[nodiscard]] bool Has(const std::string& name) const { return entries_.contains(name); }

  // `reference` is where the error points if there is no such entry.
  [[nodiscard]] const Node& Get(const std::string& name, const Node& reference) const {
    if (const auto found = entries_.find(name); found != entries_.end()) return found->second;
    const std::string what = name.empty() ? fmt::format("no {} is chosen", kind_)
                                          : fmt::format("there is no {} \"{}\"", kind_, name);
    reference.Fail(fmt::format("{}; {}", what, Choices()));
  }

  [[nodiscard]] std::string Choices() const {
    std::vector<std::string> names;
    for (const auto& entry : entries_) names.push_back(entry.first);
    if (names.empty()) return fmt::format("add one under {}s", kind_);
    return "choose one of: " + Printable(Join(names, ", "), kMaxNameListBytes);
  }

 private:
  std::string kind_;
  std::map<std::string, Node> entries_;
};

// Lets the flag --KEY, if it has a value, replace that field of `entry` and the field that would outrank it.
void Override(Node& entry, const std::string& key, const std::string& value, const char* rival = nullptr) {
  if (value.empty()) return;
  entry.Replace(key, Node::Given("--" + key, value));
  if (rival != nullptr) entry.Replace(rival, {});
}

struct Merged {
  Section clusters{"cluster"};
  Section users{"user"};
  Section contexts{"context"};
  std::optional<Node> current_context;  // Absent, at the top of the first file, if no file has one.

  void Merge(const Node& file) {
    for (Section* section : {&clusters, &users, &contexts}) section->Merge(file);
    const Node current = file["current-context"];
    if (!current_context || (current_context->Text().empty() && !current.Text().empty()))
      current_context = current;
  }

  [[nodiscard]] Node Context(const ClusterOptions& options) const {
    const Node current = current_context.value_or(Node::Given("--context", ""));
    Node context;
    if (!options.context.empty() || !current.Text().empty()) {
      context = contexts.Get(options.context.empty() ? current.Text() : options.context, current);
    } else if (options.cluster.empty() && options.server.empty()) {
      current.Fail("there is no current-context; set it or pass --context, and " + contexts.Choices());
    }
    Override(context, "cluster", options.cluster);
    Override(context, "user", options.user);
    return context;
  }
};

// The rules of these two are those of getCluster and getAuthInfo in client-go's
// tools/clientcmd/client_config.go: a flag replaces its own field, and those that would contradict it.
Node ClusterUnderFlags(Node cluster, const ClusterOptions& options) {
  if (options.insecure || !options.certificate_authority.empty()) {
    for (const char* key :
         {"insecure-skip-tls-verify", "certificate-authority", "certificate-authority-data"})
      cluster.Replace(key, {});
  }
  if (!options.server.empty()) cluster.Replace("tls-server-name", {});
  Override(cluster, "server", options.server);
  Override(cluster, "tls-server-name", options.tls_server_name);
  Override(cluster, "certificate-authority", options.certificate_authority);
  Override(cluster, "insecure-skip-tls-verify", options.insecure ? "true" : "");
  return cluster;
}

Node UserUnderFlags(Node user, const ClusterOptions& options) {
  Override(user, "token", options.token, "tokenFile");
  Override(user, "client-certificate", options.client_certificate, "client-certificate-data");
  Override(user, "client-key", options.client_key, "client-key-data");
  Override(user, "as", options.as);
  Override(user, "as-uid", options.as_uid);
  if (!options.as_groups.empty()) user.Replace("as-groups", Node::GivenList("--as-group", options.as_groups));
  if ((!options.as_uid.empty() || !options.as_groups.empty()) && user["as"].Text().empty()) {
    throw Error("--as-group and --as-uid need a user to act as; add --as NAME");
  }
  return user;
}

}  // namespace

std::optional<ClusterConfig> ReadKubeconfig(const std::vector<std::string>& paths,
                                            const ClusterOptions& options) {
  Merged merged;
  for (const std::string& path : paths)
    merged.Merge(LoadDocuments(path, "kubeconfig", /*first_only=*/true).front());
  if (merged.clusters.empty() && merged.contexts.empty() && options.server.empty()) return std::nullopt;

  const Node context = merged.Context(options);
  ClusterConfig config;
  if (std::string name = context["namespace"].Text(); !name.empty())
    config.default_namespace = std::move(name);

  // Flags can stand in for an entry that the context lacks, but not for one that another flag names.
  const auto entry = [&](const Section& section, const std::string& key, bool optional) {
    const Node name = context[key];
    return optional && !section.Has(name.Text()) ? Node() : section.Get(name.Text(), name);
  };
  const Node cluster = ClusterUnderFlags(
      entry(merged.clusters, "cluster", options.cluster.empty() && !options.server.empty()), options);
  ReadCluster(cluster, config);

  // Credentials never travel in the clear. Such a server is kubectl proxy, which has its own.
  const bool tls = config.endpoint.server.scheme == "https";
  if (!tls) config.endpoint.tls_server_name.clear();
  const bool needs_no_entry = !tls || !options.token.empty() || !options.client_certificate.empty();
  if (!needs_no_entry && !context.present() && options.user.empty()) {
    throw Error("no user is chosen; add --user, --token, or --client-certificate and --client-key");
  }
  const Node user =
      UserUnderFlags(entry(merged.users, "user", options.user.empty() && needs_no_entry), options);
  ReadImpersonation(user, config.headers);
  if (tls) ReadCredentials(user, cluster, config);
  return config;
}

ClusterConfig ReadServiceAccount(const Url& server, const std::string& ca_file, const std::string& token_file,
                                 const ClusterOptions& options) {
  const std::string source = "the service account";
  Node cluster, user;
  cluster.Replace("server", Node::Given(source, server.Text()));
  cluster.Replace("certificate-authority", Node::Given(source, ca_file));
  user.Replace("tokenFile", Node::Given(source, token_file));
  cluster = ClusterUnderFlags(cluster, options);
  user = UserUnderFlags(user, options);

  ClusterConfig config;
  ReadCluster(cluster, config);
  ReadImpersonation(user, config.headers);
  ReadCredentials(user, cluster, config);
  return config;
}

}  // namespace podstall::kube
