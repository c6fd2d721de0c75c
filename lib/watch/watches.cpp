#include "watch/watches.h"

#include <atomic>
#include <utility>

#include "base/error.h"
#include "custom/resource.h"
#include "model/decode.h"
#include "model/json.h"
#include "model/trim.h"
#include "state/event_fact.h"
#include "state/inventory.h"

namespace podstall::watch {
namespace {

using model::Kind;
using state::SyncStatus;

// After a start or an outage, decisions wait this long for the kinds other than Pods.
constexpr Duration kCatchUp = 45s;
// They wait this long for the first list of a custom kind, so that a restart does not lose its roots.
constexpr Duration kCustomCatchUp = 5s;
// An API server that has just started refuses everyone until it has loaded its roles.
constexpr int kRefusalsToBelieve = 3;
// Each namespace has a dozen watches. With more namespaces than this, they share connections.
constexpr size_t kFewNamespaces = 20;

// Valid until the thread's next call.
model::Json ParseWatched(std::string_view text) {
  thread_local model::JsonParser parser;
  const auto json = parser.Parse(std::string(text));
  if (!json) throw Error("it is not JSON");
  return *json;
}

model::Meta IdentityFromJson(std::string_view text) {
  const auto meta = Member(ParseWatched(text), "metadata");
  return {.name = std::string(Text(meta, "name")),
          .ns = std::string(Text(meta, "namespace")),
          .uid = std::string(Text(meta, "uid"))};
}

}  // namespace

// Turns an informer's calls into WatchEvents.
class Watches::Watch : public kube::InformerHandler {
 public:
  Watch(Watches& owner, size_t index, Kind its_kind) : kind(its_kind), owner_(owner), index_(index) {}

  const Kind kind;
  std::atomic<WallTime> last_contact{};
  // These belong to the thread that calls Apply.
  std::optional<size_t> informer;
  int refusals = 0;  // Since it last worked.
  state::Inventory inventory{kind};

 private:
  void OnListBegin() override {
    following_ = false;
    owner_.deliver_({index_, WatchEvent::ListBegan{}});
  }
  void OnListEnd() override {
    last_contact = Now();
    owner_.deliver_({index_, WatchEvent::ListEnded{}});
  }
  void OnContact() override {
    last_contact = Now();
    if (!std::exchange(following_, true)) owner_.deliver_({index_, WatchEvent::CaughtUp{}});
  }
  void OnFailure(const kube::Failure& failure) override {
    following_ = false;
    owner_.deliver_({index_, failure});
  }
  void OnBadObject(std::string_view /*why*/) override { owner_.deliver_({index_, WatchEvent::Skipped{}}); }
  void OnObject(kube::Change change, std::string_view bytes) override {
    if (change == kube::Change::kDeleted) {
      // Only the identity is read, so that nothing else in the object can make its deletion get lost.
      auto meta = IsCustom(kind) ? IdentityFromJson(bytes) : model::IdentityFromProtobuf(bytes);
      return owner_.deliver_(
          {index_, WatchEvent::Deleted{std::move(meta.ns), std::move(meta.name), std::move(meta.uid)}});
    }
    auto object = std::make_shared<model::Object>(IsCustom(kind) ? custom::FromJson(kind, ParseWatched(bytes))
                                                                 : model::FromProtobuf(kind, bytes));
    const auto* event = std::get_if<model::Event>(object.get());
    if (event != nullptr && !state::MayBearOnStall(*event)) return;
    if (owner_.trim_) model::Trim(*object, bytes.size());
    owner_.deliver_({index_, WatchEvent::Changed{std::move(object), following_}});
  }

  Watches& owner_;
  const size_t index_;
  bool following_ = false;  // The watch has caught up, so what it delivers is new.
};

Watches::Watches(kube::Client& client, std::function<void(WatchEvent)> deliver, bool trim, size_t namespaces)
    : deliver_(std::move(deliver)), trim_(trim), informers_(client, namespaces > kFewNamespaces) {}

Watches::~Watches() = default;

void Watches::Add(Selection selection) {
  const bool waits = selection.kind == Kind::kEvent && !has_seen_pods_ && !scopes_.empty();
  if (selection.kind == Kind::kPod) scopes_.try_emplace(selection.ns, Scope{watches_.size()});
  watches_.push_back(std::make_unique<Watch>(*this, watches_.size(), selection.kind));
  statuses_.push_back({std::move(selection)});
  if (!waits) Start(watches_.size() - 1);
}

void Watches::Start(size_t index) {
  watches_[index]->informer = informers_.Start(statuses_[index].selection.Resource(), *watches_[index]);
}

void Watches::Apply(const WatchEvent& event, state::Sink& sink, WallTime now) {
  auto& watch = *watches_.at(event.watch);
  auto& status = statuses_[event.watch];
  const auto& ns = status.selection.ns;
  if (const auto* changed = std::get_if<WatchEvent::Changed>(&event.what)) {
    watch.inventory.Add(MetaOf(*changed->object), sink);
    return sink.Put(changed->object, changed->live, now);
  }
  if (const auto* deleted = std::get_if<WatchEvent::Deleted>(&event.what)) {
    return watch.inventory.Remove({.name = deleted->name, .ns = deleted->ns, .uid = deleted->uid}, sink);
  }

  if (std::holds_alternative<WatchEvent::ListBegan>(event.what)) {
    watch.inventory.BeginList();
    if (status.sync == SyncStatus::kSynced) status.sync = SyncStatus::kBehind;
  } else if (std::holds_alternative<WatchEvent::ListEnded>(event.what)) {
    // A list shows the moment at which it began. It is current only once the watch has caught up.
    watch.inventory.EndList(sink);
  } else if (std::holds_alternative<WatchEvent::CaughtUp>(event.what)) {
    status = {status.selection, SyncStatus::kSynced, /*has_worked=*/true};
    watch.refusals = 0;
    if (watch.kind == Kind::kPod) OnPodsCurrent(ns, now);
  } else if (const auto* failure = std::get_if<kube::Failure>(&event.what)) {
    status.failure = *failure;
    status.failing_since = status.failing_since.value_or(now);
    const bool denied = failure->forbidden() || failure->status == 401;
    status.denied_since = denied ? MaybeTime{status.denied_since.value_or(now)} : std::nullopt;
    if (status.sync == SyncStatus::kSynced) status.sync = SyncStatus::kBehind;
    if (failure->refused() && (!status.has_worked || ++watch.refusals >= kRefusalsToBelieve)) {
      status.sync = SyncStatus::kForbidden;
    }
    if (failure->not_installed()) status.sync = SyncStatus::kUnwatched;
    // Nothing would ever end their stalls.
    if (IsCustom(watch.kind) && failure->refused() && status.sync != SyncStatus::kBehind) {
      watch.inventory.BeginList();
      watch.inventory.EndList(sink);
    }
  }
  sink.SetSync(watch.kind, ns, status.sync);
}

void Watches::OnPodsCurrent(const std::string& ns, WallTime now) {
  has_seen_pods_ = true;
  scopes_.at(ns).current_since = now;
  for (size_t i = 0; i < watches_.size(); ++i) {
    if (!watches_[i]->informer) {
      Start(i);
    } else if (statuses_[i].sync == SyncStatus::kBehind && statuses_[i].failure) {
      informers_.RetryNow(*watches_[i]->informer);  // The server is back, and decisions wait for this.
    }
  }
}

std::set<std::string> Watches::Behind(WallTime now) const {
  std::set<std::string> behind;
  for (const auto& status : statuses_) {
    const bool custom = IsCustom(status.selection.kind);
    if (status.sync != SyncStatus::kBehind || (custom && (status.has_worked || status.failure))) continue;
    const auto await = [&](const auto& scope) {
      const auto& since = scope.second.current_since;
      if (since && std::chrono::abs(now - *since) < (custom ? kCustomCatchUp : kCatchUp))
        behind.insert(scope.first);
    };
    const auto& ns = status.selection.ns;
    if (status.selection.kind == Kind::kPod) {
      behind.insert(ns);
    } else if (ns.empty()) {
      std::ranges::for_each(scopes_, await);
    } else if (const auto scope = scopes_.find(ScopeOf(ns)); scope != scopes_.end()) {
      await(*scope);
    }
  }
  return behind;
}

bool Watches::SeesPodsOutside(const std::set<std::string>& scopes) const {
  return !scopes.contains("") && std::ranges::any_of(scopes_, [&](const auto& scope) {
    return statuses_[scope.second.pods].sync == SyncStatus::kSynced && !scopes.contains(scope.first);
  });
}

WallTime Watches::LastContact(const std::string& scope) const {
  const auto found = scopes_.find(scope);
  return found == scopes_.end() ? WallTime{} : watches_[found->second.pods]->last_contact.load();
}

WallTime Watches::LastContact() const {
  WallTime oldest = WallTime::max();
  for (const auto& [ns, scope] : scopes_)
    oldest = std::min(oldest, watches_[scope.pods]->last_contact.load());
  return oldest;
}

WallTime Watches::LastHeard() const {
  WallTime newest;
  for (const auto& watch : watches_) newest = std::max(newest, watch->last_contact.load());
  return newest;
}

}  // namespace podstall::watch
