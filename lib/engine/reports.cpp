// Engine::List and Engine::Explain. They decide on copies of the state machines, and search for roots
// themselves.
#include <algorithm>

#include "engine/engine.h"
#include "engine/root_search.h"

namespace podstall::engine {
namespace {

// A Pod or an owner that is held up.
struct Subject {
  Example example;
  std::unique_ptr<Report> report;             // Null unless it is wanted.
  std::shared_ptr<const roots::Stall> stall;  // Its own, or that of an alike one.
  std::vector<state::LogRequest> logs;
  std::vector<roots::Awaited> awaited;  // These two are its Surroundings.
  bool rooted = false;
};

// Of alike stalls, keeps only the example. A subject that may be examined again keeps its own.
class AlikeStalls {
 public:
  [[nodiscard]] std::shared_ptr<const roots::Stall> Share(roots::Stall stall) {
    if (stall.loop || stall.extended) return std::make_shared<const roots::Stall>(std::move(stall));
    auto& example = examples_[LikenessOf(stall)];
    if (!example) {
      example = std::make_shared<roots::Stall>(std::move(stall));
    } else if (RankOf(stall) < RankOf(*example)) {
      *example = std::move(stall);
    }
    return example;
  }

 private:
  absl::flat_hash_map<Key, std::shared_ptr<roots::Stall>> examples_;
};

// A search among the examples of the subjects' stalls. After a pause it begins anew, from the engine as it
// then is.
class SubjectSearch {
 public:
  SubjectSearch(const Core& core, const Filter& filter, WallTime now)
      : core_(core), filter_(filter), now_(now) {}

  // Call it before the first question, and after a subject has changed.
  void ChooseExamples(std::span<const Subject> subjects) {
    Close();
    examples_.clear();
    awaited_.clear();
    for (const auto& subject : subjects) {
      if (!subject.stall) continue;
      auto*& example = examples_[LikenessOf(*subject.stall)];
      if (example == nullptr || RankOf(*subject.stall) < RankOf(*example)) example = subject.stall.get();
    }
  }

  [[nodiscard]] const roots::Stall& ExampleOf(const Subject& subject) const {
    return *examples_.at(LikenessOf(*subject.stall));
  }

  [[nodiscard]] roots::Chain ChainOf(const roots::Stall& example) { return Step().finder.Find(example); }

  [[nodiscard]] std::vector<roots::Awaited> AwaitedBy(const Subject& subject) {
    const auto [answer, is_new] = awaited_.try_emplace(&ExampleOf(subject));
    if (is_new) answer->second = Step().dependencies.Of(*answer->first);
    return answer->second;
  }

  // The namespaces that it has looked into.
  [[nodiscard]] const std::set<std::string>& Visited() {
    if (search_) visited_.insert(search_->input.visited().begin(), search_->input.visited().end());
    return visited_;
  }

  [[nodiscard]] const state::Unanswered& Unanswered() {
    if (view_) unanswered_.insert(view_->unanswered().begin(), view_->unanswered().end());
    return unanswered_;
  }

 private:
  // To begin anew takes time in proportion to the examples.
  static constexpr size_t kMostPauses = 16, kFewestSteps = 64;

  void Close() {
    std::ignore = Visited();
    std::ignore = Unanswered();
    search_.reset();
    view_.reset();
  }

  RootSearch& Step() {
    if (++steps_ % std::max(kFewestSteps, examples_.size() / kMostPauses) == 0 && filter_.pause()) Close();
    if (search_) return *search_;
    std::vector<const roots::Stall*> stalls;
    stalls.reserve(examples_.size());
    for (const auto& [key, example] : examples_) stalls.push_back(example);
    return search_.emplace(core_.groups, view_.emplace(core_.state, filter_.last_known), std::move(stalls),
                           core_.SeesAllPods(), now_);
  }

  const Core& core_;
  const Filter& filter_;
  const WallTime now_;
  absl::flat_hash_map<Key, const roots::Stall*> examples_;
  absl::flat_hash_map<const roots::Stall*, std::vector<roots::Awaited>> awaited_;
  std::set<std::string> visited_;
  state::Unanswered unanswered_;
  size_t steps_ = 0;
  std::optional<state::ClusterView> view_;
  std::optional<RootSearch> search_;
};

// Gives the subjects in the filter's namespace their chains. `examine` decides on one again, once more is
// known of its surroundings.
void AddChains(SubjectSearch& search, std::span<Subject> subjects, const Filter& filter,
               absl::FunctionRef<void(Subject&)> examine) {
  const auto& ns = filter.ns;
  search.ChooseExamples(subjects);
  const auto examine_again = [&](auto has_changed) {
    if (std::ranges::none_of(subjects, has_changed)) return;
    for (auto& subject : subjects) {
      if (has_changed(subject)) examine(subject);
    }
    search.ChooseExamples(subjects);
  };
  const auto is_inside = [&](const Subject& subject) { return ns.empty() || subject.stall->ns == ns; };

  // Dependencies may excuse a crash loop, here and in the namespaces that those lead to.
  for (auto& subject : subjects) {
    if (subject.stall && subject.stall->loop && is_inside(subject))
      subject.awaited = search.AwaitedBy(subject);
  }
  const auto visited = search.Visited();
  for (auto& subject : subjects) {
    if (subject.stall && subject.stall->loop && !is_inside(subject) && visited.contains(subject.stall->ns))
      subject.awaited = search.AwaitedBy(subject);
  }
  examine_again([](const Subject& subject) { return !subject.awaited.empty(); });

  // A wait with a root does not get its usual time.
  for (auto& subject : subjects) {
    if (subject.stall && subject.stall->extended && is_inside(subject))
      subject.rooted = search.ChainOf(search.ExampleOf(subject)).root() != nullptr;
  }
  examine_again([](const Subject& subject) { return subject.rooted; });

  absl::flat_hash_map<const roots::Stall*, const roots::Chain*> found;
  for (const auto& subject : subjects) {
    if (!subject.stall || !subject.report || (filter.traced && !filter.traced(*subject.report))) continue;
    auto& chain = subject.report->chain;
    const auto [first, is_new] = found.try_emplace(&search.ExampleOf(subject), &chain);
    chain = is_new ? search.ChainOf(*first->first) : *first->second;
    auto& finding = subject.report->finding;
    if (!chain.remark.empty()) finding.Extend("", " " + chain.remark);
    if (chain.root() == nullptr) continue;
    auto& own = chain.links.front();
    std::tie(own.message, own.quote, own.full_message) =
        std::tie(finding.message, finding.quote, finding.full_message);
  }
}

}  // namespace

std::vector<std::unique_ptr<Report>> Engine::Gather(const Filter& filter,
                                                    const std::function<bool(const Report&)>& wanted,
                                                    WallTime now, Asked* asked) const {
  const std::string_view ns = filter.ns;
  const Key named =
      filter.named ? OwnerTracker::ResourceKey(filter.named->kind, filter.named->ns, filter.named->name) : 0;
  std::map<std::string, state::Unanswered> unanswered;  // By the namespace that asked.
  state::SecretNames secrets;
  AlikeStalls stalls;
  const auto examine = [&](Subject& subject) {
    filter.pause();
    const Key key = subject.example.key;
    const state::ClusterView view(core_.state, filter.last_known);
    const WallTime time = TimeOf(key, now);
    Examination found;  // Of one that has gone in a pause, nothing.
    if (pods_.GroupOf(key) != nullptr) {
      found = pods_.Examine(key, view, time, {subject.rooted, subject.awaited});
    } else if (owners_.Has(key)) {
      found = owners_.Examine(key, view, time, key == named);
    }
    auto& [report, stall] = found;
    for (const auto& kind : view.unanswered()) unanswered[report ? report->ns : std::string(ns)].insert(kind);
    secrets.insert(view.wanted_secrets().begin(), view.wanted_secrets().end());
    subject.logs = asked != nullptr && report ? view.log_requests() : std::vector<state::LogRequest>();
    for (auto& request : subject.logs) request.workload = report->workload;
    const bool taken = report && (ns.empty() || report->ns == ns) && wanted(*report);
    subject.report = taken ? std::make_unique<Report>(*std::move(report)) : nullptr;
    subject.stall = stall ? stalls.Share(*std::move(stall)) : nullptr;
  };
  std::vector<Subject> subjects;  // Of all namespaces, since a root may be in any.
  for (const auto& examples : {pods_.Examples(filter.summarize), owners_.Examples()}) {
    subjects.reserve(subjects.size() + examples.size());
    for (const auto& example : examples) {
      Subject subject{example};
      examine(subject);
      if (subject.report || subject.stall) subjects.push_back(std::move(subject));
    }
  }

  SubjectSearch search(core_, filter, now);
  if (core_.options.roots) AddChains(search, subjects, filter, examine);
  if (asked != nullptr) {
    const auto& visited = search.Visited();
    const auto bears = [&](const std::string& asker) {
      return ns.empty() || asker == ns || visited.contains(asker);
    };
    std::erase_if(secrets, [&](const auto& secret) { return !bears(secret.first); });
    *asked = {.kinds = search.Unanswered(), .secrets = std::move(secrets)};
    for (auto& [asker, kinds] : unanswered) {
      if (bears(asker)) asked->kinds.merge(kinds);
    }
    for (auto& subject : subjects) {
      for (auto& request : subject.logs) {
        if (bears(request.ns)) asked->logs.push_back(std::move(request));
      }
    }
  }

  std::vector<std::unique_ptr<Report>> reports;
  for (auto& subject : subjects) {
    auto& report = subject.report;
    if (!report) continue;
    report->alike = subject.example.alike;
    if (report->alike > 1) report->pod_names.at(0).names = std::move(subject.example.names);
    report->since = std::min(report->since, now);
    reports.push_back(std::move(report));
  }
  return reports;
}

std::vector<Report> Engine::List(const Filter& filter, WallTime now, Asked* asked) const {
  const auto wanted = [&](const Report& report) {
    return !report.ignored && (report.stalled || !filter.only_stalled);
  };
  auto reports = Gather(filter, wanted, now, asked);
  // Two revisions of a workload can both be refused. One that has stalled stands for the workload.
  const auto name = [](const Report& report) {
    return std::tie(report.ns, report.kind, report.name, report.uid);
  };
  std::ranges::sort(reports, {}, [&](const auto& report) {
    return std::tuple(name(*report), !report->stalled, report->since);
  });
  std::vector<Report> sorted;
  sorted.reserve(reports.size());
  for (auto& held : reports) {
    const auto report = std::move(held);
    if (core_.policy.rollout_began || sorted.empty() || name(sorted.back()) != name(*report))
      sorted.push_back(std::move(*report));
  }
  return sorted;
}

std::optional<Report> Engine::Explain(const model::ObjectRef& object, WallTime now) const {
  const auto wanted = [&](const Report& report) {
    return report.kind == Name(object.kind) && report.name == object.name &&
           (object.uid.empty() || report.uid == object.uid);
  };
  auto reports = Gather({.ns = object.ns, .named = object}, wanted, now, nullptr);
  if (reports.empty()) return std::nullopt;
  return std::move(**std::ranges::max_element(reports, {}, &Report::stalled));
}

}  // namespace podstall::engine
