#include "base/text.h"
#include "custom/resource.h"
#include "model/json.h"
#include "town.h"

namespace podstall::test {
namespace {

using model::Kind;
using nlohmann::json;
using Told = std::vector<std::string>;

json Says(const std::string& type, const std::string& status, const std::string& reason,
          const std::string& message = "", WallTime at = kStart) {
  return {{"conditions",
           {{{"type", type},
             {"status", status},
             {"reason", reason},
             {"message", message},
             {"lastTransitionTime", FormatTime(at)}}}}};
}

model::CustomResource ResourceOf(const std::string& group, const std::string& kind, const std::string& name,
                                 json status, const json& spec = json::object()) {
  const auto* row = custom::RowOf(group, kind);
  const Kind id = row != nullptr ? row->kind : model::CustomKind(group, kind, "things", true);
  const json object{{"apiVersion", group + "/v1"},
                    {"metadata",
                     {{"name", name},
                      {"namespace", Info(id).namespaced ? "shop" : ""},
                      {"uid", "uid-" + name},
                      {"generation", 1},
                      {"creationTimestamp", FormatTime(kStart)}}},
                    {"spec", spec},
                    {"status", std::move(status)}};
  model::JsonParser parser;
  return std::get<model::CustomResource>(custom::FromJson(id, parser.Convert(object)));
}

model::CustomResource Kafka(json status) {
  return ResourceOf("kafka.strimzi.io", "Kafka", "events", std::move(status));
}

model::CustomResource TicketOf(const std::string& message, const model::Owner& owner) {
  auto ticket =
      ResourceOf("kueue.x-k8s.io", "Workload", "ticket", Says("QuotaReserved", "False", "Pending", message));
  ticket.meta.owners = {owner};
  return ticket;
}

const model::Owner kOfKafka{"kafka.strimzi.io/v1", "Kafka", "events", "uid-events", true};

// Each as "Kafka events ResourceFailing", with "stalled" if it is. A command must find the same.
Told Reported(Town& town) {
  const auto lines = [](const std::vector<engine::Report>& reports) {
    Told all;
    for (const auto& it : reports)
      all.push_back(fmt::format("{} {} {}{}", it.workload.kind, it.workload.name, Name(it.finding.cause),
                                it.stalled ? " stalled" : ""));
    return all;
  };
  auto of_controller = lines(town.engine().List({}, town.now));
  CHECK(lines(Judge(town.Snapshot(), {}, town.now)) == of_controller);
  return of_controller;
}

TEST_CASE("a failing resource stalls after its limit, is told once, and recovers") {
  Town town;
  town.PutOther(Kafka(Says("Ready", "False", "InvalidResourceException", "bad url db://u:hunter2@db")));
  CHECK(Reported(town) == Told{"Kafka events ResourceFailing"});
  town.Run(2min);
  CHECK(Reported(town) == Told{"Kafka events ResourceFailing stalled"});
  const auto published = town.engine().Metrics().workloads.at(0).message;
  CHECK(published == "Kafka events is failing (Ready=False, InvalidResourceException).");
  const auto report = town.engine().List({}, town.now).at(0);
  CHECK(report.finding.quote.For(Audience::kUser) == "bad url db://u:***@db");
  CHECK(Advise(report.finding, {report.kind, report.ns, report.name}).next.back() ==
        "kubectl describe kafkas.kafka.strimzi.io/events -n shop");

  town.Restart();
  town.PutOther(Kafka(Says("Ready", "Unknown", "Reconciling", "", town.now)));
  town.Run(10s);
  town.PutOther(Kafka(Says("Ready", "True", "", "", town.now)));
  CHECK(town.Story() == Told{"NotCreated operator ResourceFailing", "Recovered"});
  CHECK(town.engine().Metrics().stalls.empty());
  CHECK(town.patches == 0);
}

TEST_CASE("a failure keeps its clock and its stall through the operator's retries") {
  Town town;
  engine::Engine asked({}, {.publishes = false});  // It is never advanced, like that of `wait`.
  auto source = ResourceOf("kustomize.toolkit.fluxcd.io", "Kustomization", "apps", nullptr);
  for (const auto kind : {source.kind, Kind::kPod}) asked.SetSync(kind, "", state::SyncStatus::kSynced);
  const auto say = [&](const char* status, const char* reason, Duration lasts, int64_t generation = 1) {
    source = ResourceOf("kustomize.toolkit.fluxcd.io", "Kustomization", "apps",
                        Says("Ready", status, reason, "", town.now));
    source.meta.generation = generation;
    town.PutOther(source);
    asked.Put(source, /*live=*/true, town.now);
    town.Run(lasts);
    return asked.Explain({source.kind, "shop", "apps"}, town.now).value().stalled;
  };
  CHECK(!say("False", "BuildFailed", 25s));
  CHECK(!say("False", "BuildFailed", 25s));
  CHECK(!say("Unknown", "Progressing", 20s));
  CHECK(town.Story().empty());
  CHECK(say("False", "BuildFailed", 5s));
  say("Unknown", "Progressing", 2min);
  CHECK(town.engine().Metrics().stalls.size() == 1);
  SECTION("and fails again") { CHECK(say("False", "BuildFailed", 5s)); }
  SECTION("until an edit") { CHECK(!say("False", "BuildFailed", 5s, 2)); }
  SECTION("until progress lasts") {
    say("Unknown", "Progressing", 2min);
    CHECK(town.engine().Metrics().stalls.empty());
    CHECK(!say("False", "BuildFailed", 5s));
  }
}

TEST_CASE("a failed child is history once its owner has moved on") {
  Town town;
  const auto child = [](const char* name, const char* status, WallTime created) {
    auto made = ResourceOf("kafka.strimzi.io", "KafkaConnect", name, Says("Ready", status, "Failed"));
    made.meta.owners = {kOfKafka};
    made.meta.created = created;
    return made;
  };
  const auto old = child("old", "False", kStart);
  town.PutOther(Kafka(Says("Ready", "True", "")));
  town.PutOther(old);
  town.Run(2min);
  CHECK(Reported(town) == Told{"KafkaConnect old ResourceFailing stalled"});
  town.PutOther(child("new", "True", town.now));
  CHECK(Reported(town).empty());
  CHECK(town.engine().Metrics().stalls.empty());
  CHECK(town.engine().Explain({old.kind, "shop", "old"}, town.now).value().stalled);
  town.PutOther(Kafka(Says("Ready", "False", "Creating", "", town.now)));
  CHECK(Reported(town) == Told{"Kafka events InProgress"});
}

TEST_CASE("progress stalls as soon as a failure would, if what it needs fails") {
  Town town;
  town.PutOther(ResourceOf("cert-manager.io", "Issuer", "ca", Says("Ready", "False", "ErrGetKeyPair")));
  town.PutOther(ResourceOf("cert-manager.io", "Certificate", "tls", Says("Issuing", "True", "DoesNotExist"),
                           {{"issuerRef", {{"name", "ca"}}}}));
  town.Run(50s);
  CHECK(Reported(town).at(0) == "Certificate tls InProgress");
  town.Run(20s);
  CHECK(Reported(town).at(0) == "Certificate tls ResourceFailing stalled");
  CHECK(town.RootOf("tls") == "Issuer shop/ca ResourceFailing");
}

TEST_CASE("a failing phase is as old as the newest condition") {
  Town town;
  town.Run(10h);
  auto status = Says("Progressing", "False", "RolloutAborted", "", town.now - 5min);
  status["phase"] = "Degraded";
  town.PutOther(ResourceOf("argoproj.io", "Rollout", "web", status));
  CHECK(Judge(town.Snapshot(), {}, town.now).at(0).since == town.now - 5min);
}

TEST_CASE("progress is a stall only after its limit, and only with a reason") {
  Town town;
  town.PutOther(Kafka(Says("Ready", "False", "Creating", "waiting for a load balancer")));
  town.PutOther(ResourceOf("ray.io", "RayService", "mute", {{"phase", "Pending"}}));
  town.Run(10min);
  CHECK(Reported(town) == Told{"Kafka events InProgress", "RayService mute InProgress"});
  town.Run(6min);
  CHECK(Reported(town) == Told{"Kafka events ResourceFailing stalled"});
}

TEST_CASE("progress without a date is not taken to be as old as a resource that has been edited") {
  Town town;
  auto cluster = ResourceOf("postgresql.cnpg.io", "Cluster", "db", {{"phase", "Upgrading cluster"}});
  cluster.meta.generation = 7;
  town.Run(24h);
  town.PutOther(cluster);
  CHECK(Reported(town) == Told{"Cluster db InProgress"});
  town.Run(16min);
  CHECK(town.Story() == Told{"NotCreated operator ResourceFailing"});
}

TEST_CASE("paused, ignored and finished resources are no stall, and a failed run is one for a while") {
  Town town;
  town.PutOther(
      ResourceOf("ray.io", "RayService", "paused", Says("Ready", "False", "Failed"), {{"suspend", true}}));
  auto ignored = Kafka(Says("Ready", "False", "Failed"));
  ignored.meta.annotations = {{"podstall.io/ignore", "true"}};
  town.PutOther(ignored);
  town.PutOther(ResourceOf("tekton.dev", "PipelineRun", "good", Says("Succeeded", "True", "Succeeded")));
  town.PutOther(ResourceOf("tekton.dev", "PipelineRun", "long", Says("Succeeded", "Unknown", "Running")));
  const auto run =
      ResourceOf("tekton.dev", "PipelineRun", "bad", Says("Succeeded", "False", "CouldntGetTask"));
  town.PutOther(run);
  town.Run(10min);
  CHECK(Reported(town) == Told{"PipelineRun bad ResourceFailing stalled"});
  town.Run(1h);
  CHECK(Reported(town).empty());
  CHECK(town.engine().Metrics().stalls.empty());
  const auto named = town.engine().Explain({run.kind, "shop", "bad"}, town.now).value();
  CHECK((named.finished && !named.stalled));
}

TEST_CASE("a resource's Pods tell its story until they are Ready") {
  Town town;
  auto pod = PodOf("broker");
  SECTION("through their owners") {
    auto deployment = OwnerOf(Kind::kDeployment, "broker", 1, 1);
    deployment.meta.owners = {kOfKafka};
    town.Put(deployment);
  }
  SECTION("through a label") { pod.pod.meta.labels.emplace_back("strimzi.io/cluster", "events"); }
  const auto kafka = Kafka(Says("Ready", "False", "Failed"));
  town.PutOther(kafka);
  town.Put(WithoutImage(pod));
  town.Run(10min);
  CHECK(Reported(town) == Told{"Deployment broker ImageNotFound stalled"});
  CHECK(town.engine().Explain({kafka.kind, "shop", "events"}, town.now).has_value());
  CHECK(town.Story().size() == 1);
  if (pod.pod.meta.labels.size() > 2) return;  // A command knows the label only of a Pod that is not Ready.

  town.Put(pod.Sandbox(kStart).Start("app", town.now));
  CHECK(Reported(town) == Told{"Kafka events ResourceFailing"});
  town.Run(2min);
  CHECK(town.Story().back() == "NotCreated operator ResourceFailing");
}

TEST_CASE("of a chain of failing resources only the last is reported, and the next when it has gone") {
  Town town;
  auto child = ResourceOf("kafka.strimzi.io", "KafkaConnect", "child", Says("Ready", "False", "Failed"));
  child.meta.owners = {kOfKafka};
  town.PutOther(Kafka(Says("Ready", "False", "Failed")));
  town.PutOther(child);
  town.Run(2min);
  CHECK(Reported(town) == Told{"KafkaConnect child ResourceFailing stalled"});
  town.Delete(child.kind, child.meta);
  CHECK(town.engine().Metrics().workloads.at(0).name.name == "events");
}

TEST_CASE("a ticket is reported on its owner, and honest queueing never stalls") {
  Town town;
  auto job = OwnerOf(Kind::kJob, "train", 1, 0);
  job.paused = true;
  town.Put(job);
  const model::Owner owner{"batch/v1", "Job", "train", "uid-train", true};
  town.PutOther(TicketOf("insufficient unused quota for cpu in flavor default, 2 more needed", owner));
  town.Run(24h);
  CHECK(Reported(town) == Told{"Job train Queued"});
  CHECK(town.Story().empty());
  town.PutOther(TicketOf("resource cpu unavailable in ClusterQueue", owner));
  CHECK(Reported(town) == Told{"Job train NotAdmitted stalled"});
  CHECK(town.notices.at(0).report.uid == "uid-train");

  job.meta.annotations = {{"podstall.io/ignore", "true"}};
  town.Put(job);
  CHECK(town.engine().Metrics().stalls.empty());
}

TEST_CASE("a resource without an answer has its operator as the root, unless one of that name runs") {
  Town town;
  town.PutOther(Kafka(nullptr));
  auto deployment = OwnerOf(Kind::kDeployment, "strimzi-cluster-operator", 0, 0);
  deployment.meta.ns = "infra";
  CHECK(town.RootOf("events") == "none");
  CHECK(Reported(town) == Told{"Kafka events NotReconciled stalled"});
  town.Put(deployment);
  CHECK(town.RootOf("events") == "Deployment infra/strimzi-cluster-operator ScaledToZero");
  CHECK(roots::TenantRoot(town.ChainOf("events")).kind.empty());
  deployment.wanted = 1;
  town.Put(deployment);
  CHECK(town.RootOf("events") == "none");
  town.Put(WithoutImage(PodOf("infra/strimzi-cluster-operator")));
  CHECK(town.RootOf("events") == "Deployment infra/strimzi-cluster-operator ImageNotFound");

  deployment.meta = {.name = deployment.meta.name, .ns = "kube-system", .uid = "other"};
  town.Put(deployment);
  CHECK(town.RootOf("events") == "none");
}

TEST_CASE("a resource in progress has its operator as the root, unless a Pod of that is Ready") {
  Town town;
  town.PutOther(Kafka(Says("Ready", "Unknown", "Creating")));
  auto deployment = OwnerOf(Kind::kDeployment, "strimzi-cluster-operator", 2, 0);
  deployment.meta.ns = "infra";
  town.Put(deployment);
  town.Put(WithoutImage(PodOf("infra/strimzi-cluster-operator")));
  town.Run(20min);
  CHECK(town.RootOf("events") == "Deployment infra/strimzi-cluster-operator ImageNotFound");
  town.Put(PodOf("infra/strimzi-cluster-operator", {}, "5d4f7c9b8d", "other").Start("app", town.now));
  town.Run(2min);
  CHECK(town.RootOf("events") == "none");
}

TEST_CASE("a kind without a row is judged by commands alone, and owes a status only if another has one") {
  Town town;
  town.PutOther(ResourceOf("example.com", "Thing", "mute", nullptr));
  town.Run(1h);
  CHECK(Judge(town.Snapshot(), {}, town.now).empty());
  town.PutOther(ResourceOf("example.com", "Thing", "well", Says("Ready", "True", "")));
  CHECK(Judge(town.Snapshot(), {}, town.now).at(0).finding.cause == diagnosis::Cause::kNotReconciled);
  CHECK(town.engine().List({}, town.now).empty());
}

TEST_CASE("a state without a date counts from when it was seen to begin") {
  Town town;
  auto kafka = Kafka(Says("Ready", "True", ""));
  kafka.observed_generation = 1;
  town.PutOther(kafka);
  town.Run(24h);
  kafka.meta.generation = 2;
  town.engine().Put(kafka, /*live=*/true, town.now);
  town.Run(4min);
  CHECK(town.Story().empty());
  town.Run(2min);
  CHECK(town.Story() == Told{"NotCreated operator NotReconciled"});
}

}  // namespace
}  // namespace podstall::test
