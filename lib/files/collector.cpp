#include "files/collector.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "custom/resource.h"
#include "files/custom_kinds.h"
#include "files/failures.h"
#include "files/other_policies.h"
#include "files/shapes.h"
#include "files/uids.h"

namespace podstall::files {
namespace {

using model::Json;

// A kubelet reports its Node's status, and restarts a crashed container, at least every 5 minutes.
constexpr Duration kKubeletMaxQuiet = 7min;
// Events expire after an hour by default, and after three on OpenShift.
constexpr Duration kEventMaxQuiet = 3h;

constexpr size_t kMaxSkipNotes = 10;

bool IsInGroup(std::string_view api_version, std::string_view group) {
  return api_version.empty() || model::ApiGroup(api_version) == group;
}

std::optional<model::Kind> KindOf(std::string_view api_version, std::string_view name) {
  const auto kind = model::ParseKind(name);
  const bool fits = kind && (IsInGroup(api_version, Info(*kind).group) ||
                             (kind == model::Kind::kEvent && IsInGroup(api_version, "events.k8s.io")));
  return fits ? kind : std::nullopt;
}

bool HasHeartbeat(const Json& node) {
  return std::ranges::any_of(Elements(Member(node, "status"), "conditions"), [](const Json& condition) {
    return Text(condition, "type") == "Ready" && Text(condition, "status") == "True" &&
           !Text(condition, "lastHeartbeatTime").empty();
  });
}

// The 34 of "v1.34.3".
std::optional<int> KubeletMinor(const Json& node) {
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

void NoteMaxQuiet(Saved& saved, Duration max_quiet) {
  saved.max_quiet = std::min(saved.max_quiet.value_or(max_quiet), max_quiet);
}

// A namespace that no cluster accepts was edited by hand, perhaps not everywhere.
void NoteEditedNamespace(Saved& saved) {
  std::optional<std::string> found;
  const auto is_first = [&](std::string_view ns) { return !found && model::IsNoNamespace(ns); };
  const auto note = [&](const auto& object) {
    if (object.meta.created && is_first(object.meta.ns)) found = object.meta.ns;
  };
  saved.snapshot.pods.ForEach([&](const model::PodTag& pod) { return is_first(pod.ns); }, note);
  std::ranges::for_each(saved.snapshot.events, note);
  std::ranges::for_each(saved.snapshot.workloads, note);
  if (!found) return;
  saved.notes.push_back(fmt::format(
      R"(No namespace can be named "{}". A Pod, its Events and its owners are matched only if they spell it alike.)",
      Printable(*found, 63)));
}

void NoteSkipped(std::span<const Collector::Problem> skipped, Saved& saved) {
  for (const auto& problem : skipped) saved.loss = std::max(saved.loss, problem.loss);
  for (const auto& problem : skipped.first(std::min(skipped.size(), kMaxSkipNotes)))
    saved.notes.push_back("Skipped " + problem.WithFile());
  if (skipped.size() > kMaxSkipNotes)
    saved.notes.push_back(fmt::format("Skipped {} more objects or files.", skipped.size() - kMaxSkipNotes));
}

}  // namespace

void Collector::BeginFile(std::string label) {
  file_ = std::move(label);
  before_file_ = problems_.size();
}

void Collector::BeginItems(const Json& head) {
  const auto api_version = Text(head, "apiVersion"), kind = Text(head, "kind");
  if (head.is_null() || (!api_version.empty() && kind.ends_with("List")))
    list_type_.emplace(api_version, kind);
}

void Collector::Item(const Json& item, size_t line) {
  line_ = line;
  last_place_.reset();
  ended_inside_pod_ = false;
  had_items_ = true;
  if (!Text(item, "kind").empty() || item.contains("object")) {
    had_objects_ = true;
    Take(item);
  } else if (list_type_ || OneOf(ApparentKind(item), {"Pod", "Event"})) {
    // These two come in numbers too large to hold, and nothing else that a server lists without a kind has
    // their fields.
    const auto objects_before = objects_;
    TakeItem(list_type_ ? Type{list_type_->first, list_type_->second} : Type{}, item, false);
    had_objects_ = had_objects_ || objects_ > objects_before;
  } else {
    untyped_.push_back({item.Dump(), line});
  }
}

void Collector::Document(const Json& document, size_t line) {
  if (document.is_null()) return;
  const Type type{Text(document, "apiVersion"), Text(document, "kind")};
  const bool is_list = type.kind.ends_with("List") && document.contains("items");
  if (!is_list && !type.api_version.empty() && document.contains("items") &&
      (had_items_ || type.kind.empty()) && !document.contains("metadata")) {
    throw CutOff(fmt::format("the list at line {} lacks the \"kind\" line that follows its items", line));
  }
  if (type.kind == "Status" && IsInGroup(type.api_version, "")) {
    throw Error(WithSaveCommand(
        fmt::format("holds an error from the API server ({})", Printable(Text(document, "message"), 200))));
  }
  if (type.kind == "Table" && IsInGroup(type.api_version, "meta.k8s.io"))
    throw NotObjects(WithSaveCommand("holds a Table, which lacks the Pods' details"));

  const auto objects_before = objects_;
  model::JsonParser parser;
  for (auto& item : std::exchange(untyped_, {})) {
    line_ = item.line;
    TakeItem(is_list ? type : Type{}, parser.Parse(std::exchange(item.json, {})).value_or(Json()), false);
  }
  line_ = line;
  last_place_.reset();
  if (is_list) {
    if (!had_items_) ++objects_;
    EndList(type, document);
  } else {
    Take(document);
  }

  const auto& meta = Member(document, "metadata");
  ended_inside_pod_ = type.kind == "Pod" && meta.contains("resourceVersion") && meta.contains("uid") &&
                      !OneOf(Text(Member(document, "status"), "phase"),
                             {"Pending", "Running", "Succeeded", "Failed", "Unknown"});
  if (!ended_inside_pod_) last_place_.reset();
  if (had_objects_ || objects_ > objects_before || ended_inside_pod_) ++documents_;
  EndDocument();
}

void Collector::EndDocument() {
  had_items_ = had_objects_ = false;
  list_type_.reset();
  untyped_.clear();
  kinds_.clear();
}

void Collector::Abandon(bool last_is_whole) {
  if (ended_inside_pod_ && !last_is_whole) --documents_;
  if (last_place_ && !last_is_whole) Put(*last_place_);
  saved_.snapshot.partial.merge(kinds_);
  EndDocument();
  last_place_.reset();
  ended_inside_pod_ = false;
}

void Collector::Skip(Problem problem) {
  lost_any_kind_ = lost_any_kind_ || problem.loss != Saved::Loss::kNone;
  problem.file = file_;
  problems_.push_back(std::move(problem));
}

void Collector::SkipFile(Problem problem) {
  problems_.resize(before_file_);
  Skip(std::move(problem));
}

void Collector::EndList(Type type, const Json& list) {
  type.kind.remove_suffix(std::string_view{"List"}.size());
  const bool whole = Text(Member(list, "metadata"), "continue").empty();
  if (!whole) saved_.notes.emplace_back("A list in the files is one page of a longer one.");
  // An empty list of Nodes was more likely cut down than saved from a cluster that has none.
  const auto kind = KindOf(type.api_version, type.kind);
  if (kind == model::Kind::kEvent ||
      (kind && whole && !model::Info(*kind).namespaced && seen_.contains(*kind))) {
    saved_.snapshot.complete.emplace(*kind, "");
  }
}

void Collector::Take(const Json& object, bool deleted) {
  const Type type{Text(object, "apiVersion"), Text(object, "kind")};
  const auto change = Text(object, "type");
  if (type.kind.empty() && OneOf(change, {"ADDED", "MODIFIED", "DELETED"})) {
    return Take(Member(object, "object"), change == "DELETED");
  }
  if (type.kind.empty()) return TakeItem({}, object, deleted);
  // An object's own kind may end so, as IPAllowList does.
  if (!type.kind.ends_with("List") ||
      (!object.contains("items") && Member(object, "metadata").contains("name")))
    return TakeAs(type, object, deleted);
  for (const auto& item : Elements(object, "items")) {
    Text(item, "kind").empty() ? TakeItem(type, item, deleted) : Take(item, deleted);
  }
}

// `item` names no kind. Its list does, as a PodList, or else its fields have to tell.
void Collector::TakeItem(Type list, const Json& item, bool deleted) {
  Type type{list.api_version, list.kind.substr(0, list.kind.rfind("List"))};
  if (type.kind.empty()) type = {Text(item, "apiVersion"), ApparentKind(item)};
  if (!type.kind.empty() && item.is_object()) return TakeAs(type, item, deleted);

  if (const auto field = SnakeCaseField(item); !field.empty()) throw FromPythonClient(field);
  const auto& meta = Member(item, "metadata");
  if (meta.contains("name") && (!list.kind.empty() || item.contains("spec") || item.contains("status"))) {
    Skip({fmt::format(R"(line {}: "{}" has no "kind")", line_, Printable(Text(meta, "name"), 253))});
  } else if (!list.kind.empty()) {
    Skip({fmt::format("line {}: an item of the list is no Kubernetes object", line_)});
  }
}

void Collector::TakeAs(Type type, const Json& object, bool deleted) {
  const auto kind = KindOf(type.api_version, type.kind);
  if (!kind || kind == model::Kind::kNodeClaim) TakeCustom(type, object, deleted);
  if (!kind) {
    ++objects_;
    if (auto policy = ReadOtherPolicy(type.api_version, type.kind, object, default_namespace_))
      Keep(*std::move(policy), /*has_status=*/true, deleted);
    if (type.api_version == "v1" && ApparentKind(object) == "Pod") {
      Skip({fmt::format(R"(line {}: it has a Pod's fields, but its kind is "{}" and not "Pod")", line_,
                        Printable(type.kind, 253))});
    }
    return;
  }
  if (const auto field = SnakeCaseField(object); !field.empty()) throw FromPythonClient(field);
  const auto& meta = Member(object, "metadata");
  try {
    if (meta.is_null() && object.contains("metadata"))
      throw Error("metadata is empty; the lines below it may have lost their indentation");
    auto record = model::FromJson(*kind, object);
    timestamps_.Add(object, record);
    Keep(std::move(record), object.contains("status"), deleted);
  } catch (const Error& error) {
    saved_.snapshot.partial.insert(*kind);
    // The kinds after LimitRange only add detail.
    return problems_.push_back(
        {fmt::format("line {}: {} \"{}\": {}", line_, type.kind, Printable(Text(meta, "name"), 253),
                     error.what()),
         kind <= model::Kind::kLimitRange ? Saved::Loss::kObjects : Saved::Loss::kOther, file_});
  }
  coverage_.Note(*kind, object);
  Count(*kind);
  if (kind == model::Kind::kNode) {
    kubelet_minor_ = std::max(kubelet_minor_, KubeletMinor(object));
    if (HasHeartbeat(object)) NoteMaxQuiet(saved_, kKubeletMaxQuiet);
  }
}

void Collector::TakeCustom(Type type, const Json& object, bool deleted) try {
  if (type.kind == "CustomResourceDefinition") return AddDefinition(object, saved_.kind_names);
  const auto kind = CustomKindOf(type.api_version, type.kind, object);
  if (!kind) return;
  auto record = custom::FromJson(*kind, object);
  std::get<model::CustomResource>(record).api_version = type.api_version;  // Its list may have named that.
  timestamps_.Add(object, record);
  Keep(std::move(record), object.contains("status"), deleted);
  kinds_.insert(*kind);
  // One that stands alone was picked by name.
  if (had_items_) coverage_.Note(*kind, object);
} catch (const Error& error) {
  if (const auto kind = model::FindCustomKind(model::ApiGroup(type.api_version), type.kind))
    saved_.snapshot.partial.insert(*kind);
  problems_.push_back({fmt::format("line {}: {}: {}", line_, Printable(type.kind, 253), error.what()),
                       Saved::Loss::kNone, file_});
}

void Collector::Count(model::Kind kind) {
  ++objects_;
  kinds_.insert(kind);
  seen_.insert(kind);
  if (kind == model::Kind::kPod) {
    ++pods_;
  } else if (kind == model::Kind::kEvent) {
    saved_.snapshot.complete.emplace(kind, "");
    NoteMaxQuiet(saved_, kEventMaxQuiet);
  }
}

void Collector::Put(Place place, model::Object&& record) {
  if (place.is_pod) return pod_records_.Set(place.index, std::get<model::Pod>(std::move(record)));
  if (place.index == records_.size()) records_.emplace_back();
  records_[place.index] = std::move(record);
}

void Collector::Keep(model::Object&& record, bool has_status, bool deleted) {
  const auto& info = Info(model::KindOf(record));
  auto& meta = MetaOf(record);
  if (const auto* event = std::get_if<model::Event>(&record)) meta.ns = std::string(event->Namespace());
  if (meta.ns.empty()) meta.ns = default_namespace_;
  if (!info.namespaced) meta.ns.clear();
  const bool is_pod = info.kind == model::Kind::kPod;
  const Place next{is_pod, is_pod ? pod_records_.size() : records_.size()};
  if (meta.name.empty()) {
    meta.name = meta.generate_name.empty() ? "(unnamed)" : meta.generate_name;
    last_place_ = next;
    return Put(next, std::move(record));
  }
  const auto [entry, is_new] =
      places_.try_emplace(fmt::format("{}{}/{}/{}", info.name, info.group, meta.ns, meta.name), next);
  const auto place = entry->second;
  last_place_ = place;
  std::string_view kept_uid;
  if (!is_new) kept_uid = is_pod ? pod_records_.Tag(place.index).uid : MetaOf(records_[place.index]).uid;
  if (deleted) {
    // Finish drops records without a name. The deletion of an older object of this name changes nothing.
    if (is_new || kept_uid == meta.uid) Put(place);
  } else if (kept_uid.empty() || has_status || !meta.uid.empty()) {
    Put(place, std::move(record));  // A manifest does not displace the object that was made from it.
  }
}

bool Collector::HasHealthyPod(std::string_view ns, std::string_view name) const {
  const auto place = places_.find(fmt::format("Pod/{}/{}", ns, name));
  return place != places_.end() && pod_records_.Tag(place->second.index).healthy;
}

Saved Collector::Finish() && {
  auto& snapshot = saved_.snapshot;
  places_ = {};
  pod_records_.EraseUnhealthy([](const model::Pod& pod) { return pod.meta.name.empty(); });
  snapshot.pods = std::move(pod_records_);
  // Records are large, so a list that grew would hold them twice.
  size_t workloads = 0, events = 0;
  for (const auto& record : records_) {
    workloads += std::holds_alternative<model::Workload>(record) ? 1 : 0;
    events += std::holds_alternative<model::Event>(record) ? 1 : 0;
  }
  snapshot.workloads.reserve(workloads);
  snapshot.events.reserve(events);
  snapshot.others.reserve(records_.size() - workloads - events);
  for (; !records_.empty(); records_.pop_front()) {
    if (!MetaOf(records_.front()).name.empty()) snapshot.Add(std::move(records_.front()));
  }
  ReplaceBlankedUids(snapshot);
  NoteEditedNamespace(saved_);
  NoteSkipped(problems_, saved_);
  std::move(timestamps_).Settle(saved_);
  if (!lost_any_kind_) coverage_.Apply(snapshot);
  // Events expire and get lost in a cluster too, so one that is missing changes nothing.
  snapshot.partial.erase(model::Kind::kEvent);
  std::erase_if(snapshot.complete, [&](const auto& entry) { return snapshot.partial.contains(entry.first); });
  snapshot.pods.ForEachUnhealthy([&](const model::Pod& pod) {
    if (IsBackingOff(pod)) NoteMaxQuiet(saved_, kKubeletMaxQuiet);
  });
  // Files do not hold the server's version, but no kubelet is newer than it.
  snapshot.server_minor = kubelet_minor_.value_or(snapshot.server_minor);
  return std::move(saved_);
}

}  // namespace podstall::files
