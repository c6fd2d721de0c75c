#include "snapshot/collector.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "model/decode.h"
#include "snapshot/failures.h"

namespace podstall::snapshot {
namespace {

using nlohmann::json;

// A kubelet reports its Node's status, and restarts a crashed container, at least every 5 minutes.
constexpr Duration kKubeletPulse = 7min;
// Events expire after an hour by default, and after three on OpenShift.
constexpr Duration kEventPulse = 3h;

const json& Member(const json& object, const char* name) {
  static const json kAbsent;
  const auto member = object.find(name);
  return member == object.end() ? kAbsent : *member;
}

std::string_view Text(const json& value) {
  return value.is_string() ? std::string_view{value.get_ref<const std::string&>()} : std::string_view{};
}

std::string_view Text(const json& object, const char* name) { return Text(Member(object, name)); }

bool IsInGroup(std::string_view api_version, std::string_view group) {
  const auto slash = api_version.find('/');
  return api_version.empty() || api_version.substr(0, slash == std::string_view::npos ? 0 : slash) == group;
}

std::optional<model::Kind> KindOf(std::string_view api_version, std::string_view name) {
  const auto kind = model::ParseKind(name);
  const bool fits = kind && (IsInGroup(api_version, Info(*kind).group) ||
                             (kind == model::Kind::kEvent && IsInGroup(api_version, "events.k8s.io")));
  return fits ? kind : std::nullopt;
}

bool IsPastMoment(std::string_view key) {
  return OneOf(key, {"creationTimestamp", "lastTransitionTime", "lastHeartbeatTime", "lastUpdateTime",
                     "startTime", "startedAt", "finishedAt", "completionTime", "lastScheduleTime",
                     "lastTimestamp", "deprecatedLastTimestamp", "eventTime", "lastObservedTime"});
}

// Raises `newest` to the latest moment that `value` records as past.
void FindNewest(const json& value, MaybeTime& newest) {
  for (auto child = value.begin(); child != value.end(); ++child) {
    if (child->is_structured()) {
      if (!value.is_object() ||
          !OneOf(child.key(), {"spec", "labels", "data", "annotations", "managedFields"})) {
        FindNewest(*child, newest);
      }
    } else if (value.is_object() && IsPastMoment(child.key())) {
      newest = std::max(newest, ParseTime(Text(*child)));
    }
  }
}

bool HasHeartbeat(const json& node) {
  const auto& conditions = Member(Member(node, "status"), "conditions");
  return std::any_of(conditions.begin(), conditions.end(), [](const json& condition) {
    return Text(condition, "type") == "Ready" && Text(condition, "status") == "True" &&
           !Text(condition, "lastHeartbeatTime").empty();
  });
}

// The 34 of "v1.34.3".
std::optional<int> KubeletMinor(const json& node) {
  const auto version = Text(Member(Member(node, "status"), "nodeInfo"), "kubeletVersion");
  int minor = 0;
  if (!version.starts_with("v1.") ||
      std::from_chars(version.data() + 3, version.data() + version.size(), minor).ec != std::errc{}) {
    return std::nullopt;
  }
  return minor;
}

bool IsBackingOff(const model::Pod& pod) {
  const auto backs_off = [](const model::ContainerStatus& status) {
    return status.waiting && status.waiting->reason == "CrashLoopBackOff" && status.last &&
           status.last->finished;
  };
  return !pod.meta.deleted && !pod.IsFinished() &&
         (std::ranges::any_of(pod.status.init_containers, backs_off) ||
          std::ranges::any_of(pod.status.containers, backs_off));
}

void NotePulse(Saved& saved, Duration pulse) { saved.pulse = std::min(saved.pulse.value_or(pulse), pulse); }

}  // namespace

void Collector::Item(const json& item) {
  if (bad_item_) throw Error(*bad_item_);
  if (!item.is_object()) return;
  if (Text(item, "kind").empty() && !item.contains("object")) return untyped_.push_back(json::to_cbor(item));
  ++typed_items_;
  try {
    Take(item);
  } catch (const Error& error) {
    bad_item_ = error.what();
  }
}

void Collector::Document(const json& document) {
  if (document.is_null()) return;
  const Type type{Text(document, "apiVersion"), Text(document, "kind")};
  const bool had_items = std::exchange(typed_items_, 0) > 0 || !untyped_.empty();
  const bool is_list = type.kind.ends_with("List") && document.contains("items");
  if (!is_list && !type.api_version.empty() && document.contains("items") &&
      (had_items || type.kind.empty()) && !document.contains("metadata")) {
    throw CutOff("the list lacks the \"kind\" line that follows its items");
  }
  if (bad_item_) throw Error(*bad_item_);
  if (is_list) {
    EndList(type, document);
  } else if (type.kind == "Status" && IsInGroup(type.api_version, "")) {
    throw Error(WithSaveCommand(
        fmt::format("holds an error from the API server ({})", Printable(Text(document, "message"), 200))));
  } else if (type.kind == "Table" && IsInGroup(type.api_version, "meta.k8s.io")) {
    throw NotObjects(WithSaveCommand("holds a Table, which lacks the Pods' details"));
  } else {
    Take(document);
  }
  untyped_.clear();

  const auto& meta = Member(document, "metadata");
  ended_inside_pod_ = type.kind == "Pod" && meta.contains("resourceVersion") && meta.contains("uid") &&
                      !OneOf(Text(Member(document, "status"), "phase"),
                             {"Pending", "Running", "Succeeded", "Failed", "Unknown"});
}

void Collector::EndList(Type type, const json& list) {
  ++objects_;
  type.kind.remove_suffix(std::string_view{"List"}.size());
  for (auto& packed : untyped_) TakeAs(type, json::from_cbor(std::exchange(packed, {})), false);

  const bool whole = Text(Member(list, "metadata"), "continue").empty();
  if (!whole) saved_.notes.emplace_back("A list in the files is one page of a longer one.");
  // An empty list of Nodes was more likely cut down than saved from a cluster that has none.
  const auto kind = KindOf(type.api_version, type.kind);
  if (kind == model::Kind::kEvent ||
      (kind && whole && !model::Info(*kind).namespaced && seen_.contains(*kind))) {
    saved_.snapshot.complete.emplace(*kind, "");
  }
}

void Collector::Take(const json& object, bool deleted) {
  const Type type{Text(object, "apiVersion"), Text(object, "kind")};
  const auto change = Text(object, "type");
  if (type.kind.empty() && OneOf(change, {"ADDED", "MODIFIED", "DELETED"})) {
    return Take(Member(object, "object"), change == "DELETED");
  }
  if (!type.kind.ends_with("List")) return TakeAs(type, object, deleted);
  for (const auto& item : Member(object, "items")) {
    if (item.contains("kind")) {
      Take(item, deleted);
    } else {
      TakeAs({type.api_version, type.kind.substr(0, type.kind.rfind("List"))}, item, deleted);
    }
  }
}

void Collector::TakeAs(Type type, const json& object, bool deleted) {
  if (type.kind.empty() || !object.is_object()) return;
  ++objects_;
  const auto kind = KindOf(type.api_version, type.kind);
  if (!kind) return;
  try {
    auto record = model::FromJson(*kind, object);
    // deletionTimestamp is the end of the grace period, which may not have come yet.
    const auto& meta = MetaOf(record);
    if (Member(object, "metadata").contains("deletionGracePeriodSeconds"))
      saved_.newest = std::max(saved_.newest, meta.DeletionRequested());
    Keep(std::move(record), object, deleted);
  } catch (const Error& error) {
    const auto name = Printable(Text(Member(object, "metadata"), "name"), 253);
    const auto problem = fmt::format("{} \"{}\": {}", type.kind, name, error.what());
    // The kinds after LimitRange only add detail, which is no reason to refuse the rest.
    if (kind <= model::Kind::kLimitRange) throw Error(problem);
    return saved_.notes.push_back(fmt::format("Passed over {}.", problem));
  }
  seen_.insert(*kind);
  coverage_.Note(*kind, object);
  if (kind == model::Kind::kPod) {
    ++pods_;

  } else if (kind == model::Kind::kEvent) {
    saved_.snapshot.complete.emplace(*kind, "");
    NotePulse(saved_, kEventPulse);
  } else if (kind == model::Kind::kNode) {
    kubelet_minor_ = std::max(kubelet_minor_, KubeletMinor(object));
    if (HasHeartbeat(object)) NotePulse(saved_, kKubeletPulse);
  }
  FindNewest(object, saved_.newest);
}

void Collector::Keep(model::Object record, const json& object, bool deleted) {
  const auto& info = Info(model::KindOf(record));
  auto& meta = MetaOf(record);
  if (const auto* event = std::get_if<model::Event>(&record)) meta.ns = std::string(event->Namespace());
  if (meta.ns.empty()) meta.ns = default_namespace_;
  if (!info.namespaced) meta.ns.clear();
  if (meta.name.empty()) {
    meta.name = meta.generate_name.empty() ? "(unnamed)" : meta.generate_name;
    return records_.push_back(std::move(record));
  }
  const auto [place, is_new] =
      places_.try_emplace(fmt::format("{}/{}/{}", info.name, meta.ns, meta.name), records_.size());
  if (is_new) records_.emplace_back();
  auto& kept = records_[place->second];
  if (deleted) {
    // Finish drops records without a name. The deletion of an older object of this name changes nothing.
    if (MetaOf(kept).uid == meta.uid) kept = {};
  } else if (MetaOf(kept).uid.empty() || object.contains("status") || !meta.uid.empty()) {
    kept = std::move(record);  // A manifest does not displace the object that was made from it.
  }
}

Saved Collector::Finish() && {
  auto& snapshot = saved_.snapshot;
  for (; !records_.empty(); records_.pop_front()) {
    if (!MetaOf(records_.front()).name.empty()) snapshot.Add(std::move(records_.front()));
  }
  coverage_.Apply(snapshot);
  if (std::ranges::any_of(snapshot.pods, IsBackingOff)) NotePulse(saved_, kKubeletPulse);
  // Files do not hold the server's version, but no kubelet is newer than it.
  snapshot.server_minor = kubelet_minor_.value_or(snapshot.server_minor);
  return std::move(saved_);
}

}  // namespace podstall::snapshot
