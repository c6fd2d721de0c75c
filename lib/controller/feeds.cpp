#include "controller/feeds.h"

#include <atomic>

#include "kube/informer.h"
#include "model/decode.h"

namespace podstall::controller {
namespace {

using Kind = engine::Scope::Kind;
using What = FeedNews::What;

// After a start or an outage, decisions wait this long for evidence that is still on its way.
constexpr Duration kCatchUp = 45s;
// An API server that has just started refuses everyone until it has loaded its roles.
constexpr int kRefusalsToBelieve = 3;

template <class Record>
Record Decode(std::string_view bytes, Record record = {}) {
  model::FromProtobuf(bytes, record);
  return record;
}

}  // namespace

class Feeds::Feed : public kube::InformerHandler {
 public:
  enum class State : uint8_t { kBehind, kCurrent, kRefused };

  Feed(Feeds& feeds, engine::Scope its_scope, kube::Resource resource)
      : scope(std::move(its_scope)),
        feeds_(feeds),
        index_(feeds.feeds_.size()),
        name_(resource.Name()),
        informer_(feeds.client_, std::move(resource), *this) {}

  kube::Informer& informer() { return informer_; }
  [[nodiscard]] WallTime last_contact() const { return last_contact_.load(); }

  // These belong to the controller's thread.
  const engine::Scope scope;
  State state = State::kBehind;
  bool listed = false;
  int64_t refusals = 0;  // Since it last worked.
  uint32_t list_number = 0;

 private:
  void OnListBegin() override {
    following_ = false;
    Tell(What::kListBegan);
  }

  void OnListEnd() override {
    last_contact_ = Now();
    feeds_.instruments_.Listed(name_);
    Tell(What::kListEnded);
  }

  void OnContact() override {
    last_contact_ = Now();
    if (!std::exchange(following_, true)) Tell(What::kContact);
  }

  void OnFailure(const kube::Failure& failure) override {
    following_ = false;
    feeds_.instruments_.ApiError(failure.verb, name_, failure.status);
    Tell(failure.forbidden() || failure.not_found() ? What::kRefused : What::kFailed);
  }

  void OnBadObject(std::string_view /*why*/) override { feeds_.instruments_.BadObject(name_); }

  void OnObject(kube::Change change, std::string_view object) override {
    auto& inbox = feeds_.inbox_;
    if (change == kube::Change::kDeleted && scope.kind != Kind::kEvents) {
      // Every kind has its metadata where a Namespace has.
      return inbox.Push(Deletion{scope.kind, Decode<model::Namespace>(object).meta});
    }
    switch (scope.kind) {
      case Kind::kPods: {
        // Not make_shared, whose block the tracker's weak pointer would keep whole.
        auto pod = std::make_unique<model::Pod>();
        model::FromProtobuf(object, *pod);
        return inbox.Push(PodNews{std::move(pod), following_});
      }
      case Kind::kNodes:
        return inbox.Push(Decode<model::Node>(object));
      case Kind::kNamespaces:
        return inbox.Push(Decode<model::Namespace>(object));
      case Kind::kOwners:
        return inbox.Push(Decode(object, model::Workload{.kind = scope.owner_kind}));
      case Kind::kEvents:
        if (change == kube::Change::kDeleted) return;
        auto event = Decode<model::Event>(object);
        // An Event in one namespace must not explain a Pod in another.
        event.about.ns = event.meta.ns;
        if (auto fact = diagnosis::ToFact(event))
          inbox.Push(FactNews{std::move(event.about), *std::move(fact)});
    }
  }

  void Tell(What what) { feeds_.inbox_.Push(FeedNews{index_, what}); }

  Feeds& feeds_;
  const size_t index_;
  const std::string name_;
  bool following_ = false;  // The watch has caught up, so what it delivers is new.
  std::atomic<WallTime> last_contact_{};
  kube::Informer informer_;  // Last, so that its thread ends first.
};

Feeds::Feeds(kube::Client& client, const config::Config& config, Inbox& inbox, Instruments& instruments)
    : client_(client), inbox_(inbox), instruments_(instruments) {
  using enum model::WorkloadKind;
  for (const auto& ns :
       config.watch_namespaces.empty() ? std::vector<std::string>{""} : config.watch_namespaces) {
    Add({Kind::kPods, ns}, {.plural = "pods", .ns = ns, .label_selector = config.selector});
    if (config.evidence.events) Add({Kind::kEvents, ns}, {.plural = "events", .ns = ns});
    if (!config.evidence.owners) continue;
    for (const auto kind : {kReplicaSet, kStatefulSet, kDaemonSet, kJob}) {
      Add({Kind::kOwners, ns, kind},
          {.group = std::string(ApiGroup(kind)), .plural = std::string(Plural(kind)), .ns = ns});
    }
  }
  if (config.evidence.nodes) Add({Kind::kNodes}, {.plural = "nodes"});
  if (config.evidence.namespaces) Add({Kind::kNamespaces}, {.plural = "namespaces"});
}

Feeds::~Feeds() {
  for (const auto& feed : feeds_) feed->informer().request_stop();
}

void Feeds::Add(engine::Scope scope, kube::Resource resource) {
  feeds_.push_back(std::make_unique<Feed>(*this, std::move(scope), std::move(resource)));
}

// Events follow once the Pods are in: only then is it known which of them are worth their memory.
void Feeds::Start() {
  for (const auto& feed : feeds_) {
    if (feed->scope.kind != Kind::kEvents) feed->informer().Start();
  }
}

void Feeds::Handle(const FeedNews& news, engine::Engine& engine, WallTime now) {
  auto& feed = *feeds_.at(news.feed);
  const auto before = feed.state;
  switch (news.what) {
    case What::kListBegan:
      feed.list_number = engine.BeginList();
      [[fallthrough]];
    case What::kFailed:
      if (before == Feed::State::kCurrent) feed.state = Feed::State::kBehind;
      break;
    case What::kListEnded:
      engine.EndList(feed.scope, feed.list_number);
      feed.listed = true;
      // A list shows the moment at which it began. Pods are judged only once the watch has caught up.
      feed.state = feed.scope.kind == Kind::kPods ? Feed::State::kBehind : Feed::State::kCurrent;
      break;
    case What::kContact:
      feed.refusals = 0;
      feed.state = Feed::State::kCurrent;
      break;
    case What::kRefused:
      feed.state =
          feed.listed && ++feed.refusals < kRefusalsToBelieve ? Feed::State::kBehind : Feed::State::kRefused;
      break;
  }
  if (feed.scope.kind == Kind::kPods && feed.state == Feed::State::kCurrent && before != feed.state) {
    pods_current_since_ = now;
    for (const auto& other : feeds_) {
      if (other->scope.kind == Kind::kEvents && !events_started_) other->informer().Start();
      // The server is back, and decisions wait for these.
      if (events_started_ && other->state == Feed::State::kBehind) other->informer().RetryNow();
    }
    events_started_ = true;
  }
  engine.SetSight(Sight());
}

engine::Sight Feeds::Sight() const {
  const auto has = [&](Kind kind) {
    const auto of_kind = [&](const auto& feed) { return feed->scope.kind == kind; };
    const auto lacking = [&](const auto& feed) {
      return of_kind(feed) && (!feed->listed || feed->state == Feed::State::kRefused);
    };
    return std::ranges::any_of(feeds_, of_kind) && std::ranges::none_of(feeds_, lacking);
  };
  engine::Sight sight{has(Kind::kEvents), has(Kind::kNodes), has(Kind::kOwners)};
  for (const auto& feed : feeds_) {
    if (feed->scope.kind == Kind::kPods && feed->state == Feed::State::kRefused)
      sight.lost_namespaces.push_back(feed->scope.ns);
  }
  return sight;
}

bool Feeds::CanDecide(WallTime now) const {
  bool sees_pods = false;
  for (const auto& feed : feeds_) {
    const bool of_pods = feed->scope.kind == Kind::kPods;
    if (feed->state == Feed::State::kBehind && (of_pods || now < pods_current_since_ + kCatchUp))
      return false;
    sees_pods = sees_pods || (of_pods && feed->state == Feed::State::kCurrent);
  }
  return sees_pods;
}

WallTime Feeds::LastContact() const {
  WallTime oldest = WallTime::max();
  for (const auto& feed : feeds_) {
    if (feed->scope.kind == Kind::kPods) oldest = std::min(oldest, feed->last_contact());
  }
  return oldest;
}

}  // namespace podstall::controller
