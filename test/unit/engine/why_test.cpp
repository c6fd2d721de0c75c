#include "base/text.h"
#include "town.h"

namespace podstall::test {
namespace {

using nlohmann::json;

constexpr const char* kPostgres =
    R"(psycopg2.OperationalError: connection to server at "db" (10.96.0.6), port 80 failed: )";

// One Pod of Deployment api that fails, with its logs, among whatever else the test adds.
class Case : public Town {
 public:
  // The fields of its container "app", and of its spec.
  explicit Case(const std::string& container = "{}", const std::string& spec = "{}") {
    json whole = json::parse(spec);
    json app = json::parse(container);
    app.update({{"name", "app"}, {"image", "shop/api:1"}});
    auto containers = whole.value("containers", json::array());
    containers.insert(containers.begin(), app);
    whole["containers"] = containers;
    const auto parsed = std::get<model::Pod>(
        model::FromJson(model::Kind::kPod, {{"metadata", {{"name", "api"}}}, {"spec", whole}}));
    api.pod.spec.containers = parsed.spec.containers;
    api.pod.spec.volumes = parsed.spec.volumes;
    api.pod.spec.service_account = parsed.spec.service_account;
    api.pod.details = parsed.details;
    for (size_t i = 1; i < parsed.spec.containers.size(); ++i) {
      api.pod.status.containers.push_back({.name = parsed.spec.containers[i].name});
      api.Start(parsed.spec.containers[i].name, kStart);
    }
  }

  Case& Crashes(const std::string& log, int code = 1, Duration after = 2s) {
    logs["app"] = log;
    api.Start("app", kStart + 17min, false)
        .Exit("app", kStart + 17min + after, code)
        .Wait("app", "CrashLoopBackOff");
    api.Status("app").restarts = 8;
    return *this;
  }

  Case& IsUnready(const std::string& probe_error, const std::string& log = "") {
    logs["app"] = log;
    api.Start("app", kStart, false);
    Put(api.Event("Unhealthy", "Readiness probe failed: " + probe_error, kStart + 19min, "app", 90));
    return *this;
  }

  Case& IsKilled(const std::string& probe_error, const std::string& log, Duration after = 31s) {
    Put(api.Event("Unhealthy", "Liveness probe failed: " + probe_error, kStart + 17min + after, "app", 24));
    Put(api.Event("Killing", "Container app failed liveness probe, will be restarted", kStart + 17min + after,
                  "app", 8));
    return Crashes(log, 143, after);
  }

  // What a command finds, which may read the logs.
  engine::Report Explain() {
    now = kStart + 20min;
    Put(api);
    const engine::Policy policy{.reads_logs = true, .for_user = for_user};
    const auto engine = engine::Load(Snapshot(), policy, now);
    engine::Asked asked;
    auto reports = engine->List({}, now, &asked);
    for (; !asked.logs.empty(); reports = engine->List({}, now, &asked)) {
      for (const auto& request : asked.logs)
        engine->PutLog(request, policy.patterns.logs().Read(logs[request.container], request.run), now);
    }
    const auto report = std::ranges::find(reports, api.pod.meta.name, &engine::Report::name);
    REQUIRE(report != reports.end());
    return *report;
  }

  // "Subcause: the user's sentence"
  std::string Says() {
    const auto finding = Explain().finding;
    return fmt::format("{}: {}", PublicName(finding.subcause), finding.FullMessage().For(Audience::kUser));
  }
  std::string Publishes() { return Explain().finding.message; }
  std::string Fix() { return Advise(Explain().finding, {"Pod", "shop", "api", "node-a", &api.pod}).fix; }
  std::string Root() {
    const auto chain = Explain().chain;
    return chain.root() == nullptr ? "none" : chain.root()->kind + "/" + chain.root()->name;
  }

  void AddWorkload(const std::string& name, int replicas, std::vector<model::ContainerPort> ports = {}) {
    auto workload = OwnerOf(model::Kind::kDeployment, name, replicas, replicas);
    workload.template_meta.labels = {{"app", name}};
    workload.template_spec.containers = {{.name = name, .ports = std::move(ports)}};
    Put(workload);
  }

  PodBuilder api = PodOf("api");
  std::map<std::string, std::string> logs;
  bool for_user = false;
};

std::string Unresolved(const std::string& host) {
  return "psycopg2.OperationalError: could not translate host name \"" + host +
         "\" to address: Name or service not known\n";
}

constexpr const char* kRefusedProbe =
    R"(Get "http://10.1.0.5:8080/": dial tcp 10.1.0.5:8080: connect: connection refused)";

}  // namespace

TEST_CASE("a host that does not resolve is held against the Services and the Pod's DNS") {
  Case typo;
  typo.Serve("postgres", true);
  CHECK(typo.Crashes(Unresolved("postgress")).Says() ==
        "HostNotFound: Container app exits because host postgress does not exist (Service postgres does).");
  CHECK(typo.Root() == "Service/postgress");

  Case outside;
  CHECK(outside.Crashes(Unresolved("db.example.com")).Says() ==
        "HostNotFound: Container app exits because it cannot resolve host db.example.com.");
  CHECK(outside.Root() == "none");

  Case on_node("{}", R"({"hostNetwork": true})");
  on_node.Serve("db", true);
  CHECK_THAT(on_node.Crashes(Unresolved("db")).Says(),
             Catch::Contains("hostNetwork and dnsPolicy ClusterFirst"));
  CHECK(on_node.Root() == "none");

  Case domain;
  domain.Serve("db", true);
  CHECK_THAT(domain.Crashes(Unresolved("db.shop.svc.cluster.local")).Says(),
             Catch::Contains("domain may not be cluster.local"));

  Case foreign;
  foreign.Serve("infra/postgres", true);
  CHECK_THAT(foreign.Crashes(Unresolved("postgress.infra.svc")).Publishes(),
             !Catch::Contains("Service postgres"));
}

TEST_CASE("the cluster's DNS at zero replicas is the root once an error confirms it") {
  Case it(R"({"env": [{"name": "DB_HOST", "value": "db"}]})");
  it.Serve("db", true);
  it.Serve("kube-system/kube-dns", std::nullopt);
  auto dns = OwnerOf(model::Kind::kDeployment, "coredns", 0, 0);
  dns.meta.ns = "kube-system";
  dns.template_meta.labels = {{"app", "kube-dns"}};
  it.Put(dns);
  CHECK(it.Crashes("").Root() == "none");
  CHECK(it.Crashes(Unresolved("db")).Root() == "Deployment/coredns");
  CHECK(it.Crashes(Unresolved("dbb")).Root() == "Service/dbb");
  CHECK(it.Crashes(std::string(kPostgres) + "Connection refused\n").Root() == "none");
}

TEST_CASE("the host of the error starts the search for a root, and one that it does not concern is none") {
  Case it(R"({"env": [{"name": "CACHE_URL", "value": "redis://cache:80"}]})");
  for (const auto* name : {"db", "cache"}) {
    it.Serve(name, std::nullopt);
    it.AddWorkload(name, 0);
  }
  CHECK(it.Crashes("").Root() == "Deployment/cache");
  CHECK(it.Crashes(std::string(kPostgres) + "timeout expired\n").Root() == "Deployment/db");
  CHECK(it.Crashes("ModuleNotFoundError: No module named 'yaml'\n").Root() == "none");
  CHECK(it.Crashes(
              "TypeError: Cannot read properties of undefined (reading 'map')\n    at main (/app/a.js:1:2)\n")
            .Root() == "none");
  CHECK(it.Crashes("Error: could not connect to the cache after 5 attempts\n").Root() == "Deployment/cache");
}

TEST_CASE("a refused address leads to its Service, and to a targetPort that the Pods lack") {
  Case it;
  it.Serve("cache", true);
  it.PutOther(
      model::Service{Named("cache"), {{.port = 80, .target = {"6380"}}}, {{"app", "cache"}}, "10.96.0.9"});
  it.AddWorkload("cache", 1);
  CHECK(it.Crashes("panic: dial tcp 10.96.0.9:80: connect: connection refused\n").Says() ==
        "ConnectionRefused: Container app exits because Service cache refuses its connection on port 80 "
        "(targetPort 6380).");
  CHECK(it.Root() == "none");
  it.AddWorkload("cache", 1, {{.container_port = 6379}});
  CHECK(it.Root() == "Service/cache");
  it.AddWorkload("cache", 1, {{.container_port = 6380}});
  CHECK(it.Root() == "none");
}

TEST_CASE("a rejected password is tied to the Secret for that server alone") {
  const auto from = [](const std::string& name, const std::string& secret) {
    return json{{"name", name}, {"valueFrom", {{"secretKeyRef", {{"name", secret}, {"key", "password"}}}}}};
  };
  const auto says = [](const json& variables) {
    Case it(json{{"command", {"psql", "-h", "db"}}, {"env", variables}}.dump());
    it.Serve("db", true);
    return it.Crashes(std::string(kPostgres) + "FATAL:  password authentication failed for user \"shop\"\n")
        .Publishes();
  };
  CHECK(says({from("SMTP_PASSWORD", "mail"), from("DB_PASSWORD", "db-login")}) ==
        "Container app exits because Service db rejects its password, which comes from key password of "
        "Secret db-login.");
  CHECK(says({from("SMTP_PASSWORD", "mail"), from("JWT_SECRET", "jwt")}) ==
        "Container app exits because Service db rejects its password.");
}

TEST_CASE("what only the log names is for the user, and is never published") {
  Case it(R"({"env": [{"name": "API_TOKEN", "value": "hunter2hunter2"}]})");
  it.Serve("db", true);
  const auto [log, name] = GENERATE(table<std::string, std::string>(
      {{std::string(kPostgres) + "FATAL:  database \"shop_prod\" does not exist", "shop_prod"},
       {"ModuleNotFoundError: No module named 'sqlalchemy'", "sqlalchemy"},
       {"PermissionError: [Errno 13] Permission denied: '/home/alice/key'", "/home/alice/key"},
       {"ValueError: customer 4711 has hunter2hunter2", "customer 4711"}}));
  it.Crashes(log + "\n");
  CHECK_THAT(it.Says(), Catch::Contains(name) && !Catch::Contains("hunter2"));
  CHECK_THAT(it.Publishes() + it.Fix(), !Catch::Contains(name));
  CHECK_THAT(it.Explain().finding.quote.For(Audience::kUser),
             Catch::Contains(name) && !Catch::Contains("hunter2"));
}

TEST_CASE("a piece of a password that a client takes for a host is not published") {
  const auto [container, spec] = GENERATE(table<std::string, std::string>({
      {R"({"envFrom": [{"secretRef": {"name": "urls"}}]})", "{}"},
      {R"({"env": [{"name": "HOST", "valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}}]})",
       "{}"},
      {R"({"volumeMounts": [{"name": "all", "mountPath": "/etc/app"}]})",
       R"({"volumes": [{"name": "all", "projected": {"sources": [{"secret": {"name": "db"}}]}}]})"},
      {R"({"env": [{"name": "DATABASE_URL", "value": "vault:secret/data/db#url"}]})", "{}"},
      {"{}", R"({"containers": [{"name": "agent", "envFrom": [{"secretRef": {"name": "urls"}}]}]})"},
      {R"({"volumeMounts": [{"name": "v", "mountPath": "/conf"}]})",
       R"({"volumes": [{"name": "v", "csi": {"driver": "secrets-store.csi.k8s.io"}}]})"},
      {R"({"volumeMounts": [{"name": "agent", "mountPath": "/vault/secrets"}]})",
       R"({"volumes": [{"name": "agent", "emptyDir": {}}]})"},
  }));
  const std::string piece =
      GENERATE("sunflower99", "x7pgq2", "blue.sky42", "db-opensesame", "opensesame.db", "postgres1",
               "Postgr3s", "opensesame.shop", "db.opensesame.svc", "opensesame.shop.svc.cluster.local");
  Case it(container, spec);
  it.Serve("db", true);
  it.Serve("postgres", true);
  it.Crashes(Unresolved(piece));
  CHECK(it.Publishes() == "Container app exits because it cannot resolve a host.");
  CHECK(it.Root() == "none");
  CHECK_THAT(it.Fix(), !Catch::Contains(piece));
  CHECK_THAT(it.Says(), Catch::StartsWith("HostNotFound") && Catch::Contains(piece));
}

TEST_CASE("nor is a generated one, which the program may have fetched itself") {
  CHECK(Case().Crashes(Unresolved("x7Pgq2Lm")).Root() == "none");
  CHECK(Case().Crashes(Unresolved("inventory")).Root() == "Service/inventory");
}

TEST_CASE("a host that is withheld rules out those that the spec names") {
  Case it(R"({"env": [{"name": "DB_HOST", "value": "db"}], "envFrom": [{"secretRef": {"name": "urls"}}]})");
  it.Serve("db", false);
  it.AddWorkload("db", 0);
  CHECK(it.Crashes(Unresolved("sunflower99")).Root() == "none");
}

TEST_CASE("a piece of a password in the spec is no host") {
  Case it(R"({"env": [{"name": "DB_PASSWORD", "value": "one@twodb.three"}]})");
  it.for_user = GENERATE(false, true);
  CHECK(it.Crashes(Unresolved("twodb.three")).Publishes() ==
        "Container app exits because it cannot resolve a host.");
}

TEST_CASE("a host from a Secret is named if an object confirms it, or to the user") {
  Case it(R"({"envFrom": [{"secretRef": {"name": "urls"}}]})");
  it.Serve("postgres", true);
  it.AddWorkload("ledger", 1);
  CHECK(it.Crashes(Unresolved("postgress")).Root() == "Service/postgress");
  CHECK(it.Crashes(Unresolved("ledger")).Root() == "Service/ledger");
  CHECK(it.Crashes(Unresolved("orders-db")).Root() == "none");
  it.for_user = true;
  CHECK(it.Root() == "Service/orders-db");
  CHECK(it.Crashes(Unresolved("sunflower99")).Root() == "none");
}

TEST_CASE("a bind that is denied is about a port only if there is a privileged one") {
  const std::string log =
      "Traceback (most recent call last):\n  File \"/app/main.py\", line 3, in <module>\n    "
      "server.bind(address)\n"
      "PermissionError: [Errno 13] Permission denied\n";
  CHECK_THAT(Case().Crashes(log).Says(), !Catch::Contains("PortNotAllowed"));
  CHECK_THAT(Case(R"({"ports": [{"containerPort": 80}]})").Crashes(log).Says(),
             Catch::Contains("may not bind port 80"));
}

TEST_CASE("a file's error is tied to its mount") {
  const std::string mounts =
      R"("volumeMounts": [{"name": "data", "mountPath": "/data"}, {"name": "conf", "mountPath": "/etc/app"}])";
  const std::string volumes = R"("volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "pg"}},
                                             {"name": "conf", "configMap": {"name": "app"}}])";
  Case it("{" + mounts + R"(, "securityContext": {"runAsUser": 65534, "readOnlyRootFilesystem": true}})",
          "{" + volumes + "}");
  it.PutOther(model::ConfigMap{Named("app"), {{"app.yaml", ""}, {"run.sh", "#!/bin/sh\r\n"}}});
  const auto [log, says] = GENERATE(table<std::string, std::string>({
      {"mkdir: cannot create directory '/data/pg': Permission denied",
       "PermissionDenied: it cannot write to /data/pg: it runs as user 65534, and volume data has no "
       "fsGroup"},
      {"mkdir: cannot create directory '/database': Permission denied",
       "PermissionDenied: it gets \"permission denied\" for /database; it runs as user 65534"},
      {"touch: cannot touch '/tmp/x': Read-only file system",
       "ReadOnlyFilesystem: it cannot write to /tmp/x: readOnlyRootFilesystem makes its image read-only"},
      {"touch: cannot touch '/etc/app/x': Read-only file system",
       "ReadOnlyFilesystem: it cannot write to /etc/app/x: ConfigMap app is mounted read-only"},
      {"panic: write /data/wal: no space left on device",
       "DiskFull: there is no space left for /data/wal in claim pg"},
      {"panic: open /etc/app/app.yml: no such file or directory",
       "FileMissing: /etc/app/app.yml does not exist in ConfigMap app (app.yaml does)"},
      {"exec /etc/app/run.sh: no such file or directory",
       "FileMissing: /etc/app/run.sh, from ConfigMap app, has Windows line ends (CRLF)"},
      {"panic: open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory",
       "CredentialsRejected: it finds no token of service account default for the Kubernetes API"},
  }));
  const auto colon = says.find(':') + 1;
  CHECK(it.Crashes(log + "\n").Says() ==
        says.substr(0, colon) + " Container app exits because" + says.substr(colon) + ".");
  CHECK(it.Root() == "none");
  CHECK_THAT(it.Crashes("nginx: [emerg] unexpected \"}\" in /etc/app/app.yaml:5\n").Says(),
             Catch::StartsWith("ConfigInvalid"));
  CHECK(it.Root() == "ConfigMap/app");
}

TEST_CASE("a refusal by the Kubernetes API names the service account, the verb and the resource") {
  Case it("{}", R"({"serviceAccountName": "sync"})");
  it.Crashes(
      R"(Error from server (Forbidden): deployments.apps is forbidden: User "system:serviceaccount:shop:sync" )"
      R"(cannot list resource "deployments" in API group "apps" at the cluster scope)");
  CHECK(it.Says() ==
        "AccessDenied: Container app exits because service account sync may not list deployments.apps across "
        "the cluster.");
  CHECK(it.Fix() == "Bind service account sync to a ClusterRole that allows list on deployments.apps.");
}

TEST_CASE("a missing variable has its near miss, and a heap its setting") {
  Case it(R"({"env": [{"name": "DATABSE_URL", "value": "x"}, {"name": "JAVA_OPTS", "value": "-Dk=v -Xmx64m"}],
              "resources": {"limits": {"memory": "1Gi"}}})");
  CHECK_THAT(it.Crashes("sh: 1: DATABASE_URL: parameter not set\n").Says(),
             Catch::EndsWith("variable DATABASE_URL is not set (DATABSE_URL is)."));
  CHECK_THAT(it.Crashes("Exception in thread \"main\" java.lang.OutOfMemoryError: Java heap space\n").Says(),
             Catch::EndsWith("its heap (-Xmx64m) is exhausted; its memory limit is 1Gi."));
}

TEST_CASE("a log does not explain a kill from outside, but a termination message needs no log") {
  Case it;
  CHECK_THAT(it.Crashes(Unresolved("db"), 137).Says(),
             Catch::StartsWith(": Container app exits with code 137"));
  it.Crashes("").api.Status("app").last->message = Unresolved("db");
  it.Put(it.api);
  it.Run(10min);
  CHECK(it.AnnotationsOf(it.api.pod.meta.name).message ==
        "Container app exits because host db does not exist.");
}

TEST_CASE("each way in which a probe misses has its own subcause") {
  const auto [probe_error, log, says] = GENERATE(table<std::string, std::string, std::string>({
      {kRefusedProbe, "Listening on http://127.0.0.1:8080",
       "ListensOnLoopback: .*listens on 127.0.0.1:8080,.*"},
      {kRefusedProbe, "Listening on http://0.0.0.0:8000",
       "ProbeWrongPort: .*listens on port 8000, not on 8080."},
      {kRefusedProbe, "Listening for transport dt_socket at address: 5005", ": .*8080/\\)."},
      {kRefusedProbe, "admin API listening on 127.0.0.1:2019", ": .*8080/\\)."},
      {kRefusedProbe, "Loading", ": .*8080/\\)."},
      {"HTTP probe failed with statuscode: 404", "", "ProbeWrongPath: .*answers / with 404."},
      {"HTTP probe failed with statuscode: 503", "Listening on http://127.0.0.1:9090", ": .*status 503."},
      {R"(Get "http://a/": net/http: HTTP/1.x transport connection broken: malformed HTTP response "\x00\x00\x06\x04")",
       "", "ProbeWrongProtocol: .*gRPC.*"},
      {R"(Get "https://a/": http: server gave HTTP response to HTTPS client)", "",
       "ProbeWrongProtocol: .*speaks HTTP,.*"},
      {R"(Get "http://a/": EOF)", "", ": .*8080/\\)."},
      {R"(Get "http://a/": context deadline exceeded (Client.Timeout exceeded while awaiting headers))", "",
       ": .*timeout of 1s."},
  }));
  Case it(R"({"readinessProbe": {"httpGet": {"path": "/", "port": 8080}}})");
  CHECK_THAT(it.IsUnready(probe_error, log + "\n").Says(), Catch::Matches(says));
}

TEST_CASE("a startup probe is advised only where time is what lacks") {
  const std::string liveness = R"({"livenessProbe": {"httpGet": {"path": "/", "port": 8080}}})";
  CHECK_THAT(Case(liveness).IsKilled(kRefusedProbe, "Warming the cache\n").Says(),
             Catch::StartsWith("ProbeTooEarly") && Catch::Contains("no startup probe"));
  const auto [probe_error, log, after] = GENERATE(table<std::string, std::string, Duration>({
      {kRefusedProbe, "Warming the cache\n", 150s},
      {kRefusedProbe, "Listening on http://127.0.0.1:8080\n", 31s},
      {kRefusedProbe, Unresolved("db") + Unresolved("db") + Unresolved("db"), 31s},
      {"HTTP probe failed with statuscode: 404", "", 31s},
      {kRefusedProbe, "", 31s},
  }));
  Case it(liveness);
  CHECK_THAT(it.IsKilled(probe_error, log, after).Says() + it.Fix(),
             !Catch::Contains("startup probe") && !Catch::Contains("ProbeTooEarly"));
}

TEST_CASE("without a log, the declared ports tell a wrong one") {
  const auto says = [](const std::string& more) {
    Case it(R"({"livenessProbe": {"httpGet": {"port": 8080}}, "ports": [{"containerPort": 8000}])" + more +
            "}");
    return it.IsKilled(kRefusedProbe, "").Says();
  };
  CHECK_THAT(says(""),
             Catch::Matches("ProbeWrongPort: .*nothing listens on port 8080; it declares port 8000."));
  CHECK_THAT(says(R"(, "args": ["--health-port=8080"])"), Catch::StartsWith("ProbeTooEarly"));
}

TEST_CASE("a proxy is explained by the container that it fronts, and lost telemetry explains nothing") {
  const std::string readiness = R"({"readinessProbe": {"httpGet": {"path": "/", "port": 8012}}})";
  const auto thrice = [](const std::string& line) { return line + line + line; };
  Case proxy(readiness, R"({"containers": [{"name": "web", "ports": [{"containerPort": 8080}]}]})");
  proxy.IsUnready("HTTP probe failed with statuscode: 503",
                  thrice("error: dial tcp 127.0.0.1:8080: connect: connection refused\n"));
  proxy.logs["web"] = "listening on :80\n";
  CHECK_THAT(proxy.Says(), Catch::EndsWith("container web does not listen on port 8080, but on 80."));
  proxy.logs["web"] = thrice(Unresolved("db"));
  CHECK_THAT(proxy.Says(), Catch::EndsWith("container web keeps reporting that host db does not exist."));

  Case traced(readiness);
  traced.IsUnready("HTTP probe failed with statuscode: 503",
                   thrice("error: dial tcp: lookup otel-collector: no such host\n"));
  CHECK_THAT(traced.Says(), Catch::StartsWith(": ") && !Catch::Contains("otel"));
  CHECK(traced.Root() == "none");
}

}  // namespace podstall::test
