// kubectl's connection flags, and its kuberc.
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include <catch2/catch.hpp>
#include <map>

#include "kube/cluster_config.h"
#include "loopback/pki.h"
#include "loopback/scratch.h"

namespace podstall::kube {
namespace {

class Home {
 public:
  Home() {
    scratch.Write("ca.crt", authority.cert);
    scratch.Write("token", "from-file");
    scratch.Write("bin/login", "#!/bin/sh\n");
    scratch.Write("other/login", "#!/bin/sh\n");
  }

  void WriteKubeconfig(const std::string& current = "a") const {
    scratch.Write(".kube/config", "current-context: " + current + R"(
contexts:
- {name: a, context: {cluster: a, user: a, namespace: shop}}
clusters:
- {name: a, cluster: {server: 'https://a.test', certificate-authority: ../ca.crt, tls-server-name: a}}
- {name: b, cluster: {server: 'https://b.test', insecure-skip-tls-verify: true}}
users:
- {name: a, user: {tokenFile: ../token, as: ana, as-groups: [dev]}}
- {name: plugin, user: {exec: {command: login, apiVersion: client.authentication.k8s.io/v1beta1}}}
- {name: near, user: {exec: {command: ../other/login, apiVersion: client.authentication.k8s.io/v1beta1}}}
- {name: cert, user: {client-certificate-data: )" +
                                      absl::Base64Escape(authority.cert) +
                                      ", client-key-data: " + absl::Base64Escape(authority.key) + "}}\n");
  }

  [[nodiscard]] std::string Path(const std::string& name) const { return scratch.path() + "/" + name; }
  [[nodiscard]] ClusterConfig Load(const ClusterOptions& options) {
    return LoadClusterConfig(options, {.variable = [this](const char* name) { return variables[name]; },
                                       .service_account_folder = scratch.path()});
  }
  [[nodiscard]] std::string Refusal(const ClusterOptions& options) {
    return absl::StrReplaceAll(test::ErrorOf([&] { (void)Load(options); }), {{Path(""), ""}});
  }

  test::Scratch scratch;
  test::Identity authority = test::MakeAuthority("cluster");
  std::map<std::string, std::string> variables{{"HOME", scratch.path()}, {"PATH", Path("bin")}};
};

TEST_CASE_METHOD(Home, "a flag replaces its field of the cluster, and those that contradict it") {
  WriteKubeconfig();
  const auto moved = Load({.server = "https://c.test"});
  CHECK(moved.endpoint.server.host == "c.test");
  CHECK(moved.endpoint.tls_server_name.empty());
  CHECK(moved.endpoint.ca_pem == authority.cert);
  CHECK(moved.token == "from-file");
  CHECK(Load({.server = "https://c.test", .tls_server_name = "c"}).endpoint.tls_server_name == "c");
  CHECK(Load({.insecure = true}).endpoint.ca_pem.empty());

  const auto checked = Load({.cluster = "b", .certificate_authority = Path("ca.crt")});
  CHECK(checked.endpoint.server.host == "b.test");
  CHECK_FALSE(checked.endpoint.insecure);
  CHECK(checked.default_namespace == "shop");
}

TEST_CASE_METHOD(Home, "a flag replaces its field of the user") {
  WriteKubeconfig();
  const auto given = Load({.token = "given"});
  CHECK(given.token == "given");
  CHECK(given.token_file.empty());
  CHECK_FALSE(Load({.user = "plugin", .token = "given"}).exec);
  CHECK(Load({.server = "http://127.0.0.1:8001", .token = "given"}).token.empty());
  CHECK(Load({.as = "bo"}).headers == Headers{{"Impersonate-Group", "dev"}, {"Impersonate-User", "bo"}});
  CHECK(Load({.as_uid = "7", .as_groups = {"x", "y, z"}}).headers == Headers{{"Impersonate-Uid", "7"},
                                                                             {"Impersonate-Group", "x"},
                                                                             {"Impersonate-Group", "y, z"},
                                                                             {"Impersonate-User", "ana"}});

  const auto other = test::MakeAuthority("other");
  CHECK(Load({.user = "cert",
              .client_certificate = scratch.Write("c.crt", other.cert),
              .client_key = scratch.Write("c.key", other.key)})
            .endpoint.cert_pem == other.cert);
}

TEST_CASE_METHOD(Home, "flags need no context, no kubeconfig, and work in a Pod") {
  CHECK(Load({.server = "https://c.test", .token = "given"}).token == "given");
  CHECK_THAT(Refusal({.server = "https://c.test"}), Catch::Contains("add --user, --token"));

  variables["KUBERNETES_SERVICE_HOST"] = "10.96.0.1";
  variables["KUBERNETES_SERVICE_PORT"] = "443";
  CHECK(Load({.token = "given"}).token == "given");
  CHECK(Load({.as = "bo"}).token == "from-file");
  CHECK(Load({.as = "bo"}).headers == Headers{{"Impersonate-User", "bo"}});
  CHECK_THAT(Refusal({.user = "a"}), Catch::Contains("--user needs one"));

  WriteKubeconfig("");
  CHECK(Load({.cluster = "b", .user = "a"}).endpoint.server.host == "b.test");
}

TEST_CASE_METHOD(Home, "a bad flag is named, and a token is not quoted") {
  WriteKubeconfig();
  const std::vector<std::pair<ClusterOptions, std::string>> rows{
      {{.cluster = "c", .server = "https://c.test"},
       "--cluster: there is no cluster \"c\"; choose one of: a, b"},
      {{.user = "b", .token = "secret"}, "--user: there is no user \"b\""},
      {{.server = "https://me:secret@c.test"}, "--server: the cluster has no usable server"},
      {{.certificate_authority = "absent"}, "--certificate-authority: "},
      {{.certificate_authority = Path("ca.crt"), .insecure = true}, "--insecure-skip-tls-verify: "},
      {{.token = "secret\r\nX: y"}, "--token: the value holds a line break"},
      {{.client_certificate = Path("ca.crt")}, "--client-certificate: the client certificate has no key"},
      {{.as = "a\nX: y"}, "--as: the value holds a line break"},
      {{.as_groups = {"a\nX: y"}}, "--as-group: the value holds a line break"},
      {{.user = "cert", .as_groups = {"a"}}, "--as-group and --as-uid need a user"},
  };
  for (const auto& row : rows)
    CHECK_THAT(Refusal(row.first), Catch::StartsWith(row.second) && !Catch::Contains("secret"));
}

TEST_CASE_METHOD(Home, "the kuberc says which plugins may run") {
  WriteKubeconfig();
  const std::string allow = "credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: ";
  struct Row {
    std::string kuberc, user, result;
  };
  const std::vector<Row> rows{
      {"", "plugin", "no error"},
      {"credentialPluginPolicy: AllowAll", "plugin", "no error"},
      {"credentialPluginPolicy: DenyAll", "plugin", "kuberc:1: the credential plugin login is not allowed"},
      {"kind: Preference\n---\ncredentialPluginPolicy: DenyAll", "plugin", "kuberc:3: the credential plugin"},
      {"credentialPluginPolicy: DenyAll", "a", "no error"},
      {allow + "[{name: other}, {name: login}]", "plugin", "no error"},
      {allow + "[{command: " + Path("bin/login") + "}]", "plugin", "no error"},
      {allow + "[{command: " + Path("other/login") + "}]", "near", "no error"},
      {allow + "[{command: login}]", "near", "kuberc:2: the credential plugin other/login is not allowed"},
      {allow + "[{command: 'log*'}]", "plugin", "kuberc:2: the credential plugin bin/login is not allowed"},
      {allow + "[]", "plugin", "kuberc:2: credentialPluginAllowlist is empty"},
      {allow + "[{}]", "plugin", "kuberc:2: an entry names no plugin"},
      {"credentialPluginAllowlist: [{name: login}]", "plugin", "needs credentialPluginPolicy: Allowlist"},
      {"credentialPluginPolicy: Deny", "plugin", "choose AllowAll, DenyAll or Allowlist"},
      {"credentialPluginPolicy: [DenyAll", "plugin", "not valid YAML"},
  };
  for (const auto& row : rows) {
    INFO(row.kuberc);
    scratch.Write(".kube/kuberc", row.kuberc);
    CHECK_THAT(Refusal({.user = row.user}), Catch::Contains(row.result));
  }
}

TEST_CASE_METHOD(Home, "the flag --kuberc beats KUBERC, which beats the home folder") {
  WriteKubeconfig();
  scratch.Write(".kube/kuberc", "credentialPluginPolicy: DenyAll");
  variables["KUBERC"] = scratch.Write("allow", "credentialPluginPolicy: AllowAll");
  CHECK(Load({.user = "plugin"}).exec);
  CHECK_THAT(Refusal({.kuberc = Path(".kube/kuberc"), .user = "plugin"}), Catch::Contains("DenyAll"));
  variables["KUBERC"] = Path("absent");
  CHECK_THAT(Refusal({.user = "plugin"}), Catch::StartsWith("absent: No such file"));
  variables["KUBERC"] = "off";
  CHECK(Load({.user = "plugin"}).exec);
  CHECK_THAT(Refusal({.kuberc = Path("allow")}), Catch::Contains("KUBERC=off"));
  variables["KUBERC"] = "";
  variables["KUBECTL_KUBERC"] = "false";
  CHECK(Load({.user = "plugin"}).exec);
}

}  // namespace
}  // namespace podstall::kube
