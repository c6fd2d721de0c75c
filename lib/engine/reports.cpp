// Engine::List and Engine::Explain. They decide on copies of the state machines, and search for roots
// themselves.
#include <algorithm>
#include <numeric>
#include <utility>

#include "base/reorder.h"
#include "engine/engine.h"
#include "engine/root_search.h"

namespace podstall::engine {
namespace {

// A Pod or an owner that is held up.
struct Subject {
  Example example;
  bool is_pod = false;
  bool is_wanted = false;
  Report* report = nullptr;                   // Null until it is first wanted.
  std::shared_ptr<const roots::Stall> stall;  // Its own, or that of an alike one.
  std::vector<state::LogRequest> logs;
  std::vector<roots::Awaited> awaited;  // These two are its Surroundings.
  bool rooted = false;
};

bool Matters(const Subject& subject, const Filter& filter) {
  return !subject.is_pod || !filter.pods || filter.pods->contains(subject.example.key);
}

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

  [[nodiscard]] bool HasSeenPods() {
    return saw_pods_ = saw_pods_ || (search_ && search_->input.HasSeenPods());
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
    std::ignore = HasSeenPods();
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
  bool saw_pods_ = false;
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
    if (!subject.stall || !subject.is_wanted || !Matters(subject, filter)) continue;
    auto& chain = subject.report->chain;
    const auto [first, is_new] = found.try_emplace(&search.ExampleOf(subject), &chain);
    chain = is_new ? search.ChainOf(*first->first) : *first->second;
    auto& finding = subject.report->finding;
    if (!chain.remark.empty()) finding.Extend("", " " + chain.remark);
    const auto words = [](auto& it) { return std::tie(it.message, it.quote, it.full_message); };
    if (chain.root() != nullptr && words(*chain.links.front()) != words(std::as_const(finding)))
      words(Edit(chain.links.front())) = words(finding);
  }
}

// Makes one answer: it decides on each subject, and then searches for their roots.
class Examiner {
 public:
  using Wanted = std::function<bool(const Report&)>;
  using Examine = std::function<Examination(const Subject&, const state::ClusterView&)>;

  Examiner(const Core& core, const Filter& filter, const Wanted& wanted, const Examine& examine,
           std::vector<Subject> subjects, WallTime now)
      : core_(core),
        filter_(filter),
        wanted_(wanted),
        examine_(examine),
        now_(now),
        subjects_(std::move(subjects)),
        search_(core, filter, now) {
    reports_.reserve(subjects_.size());  // What is not used takes no memory.
    for (auto& subject : subjects_) Decide(subject);
    if (core.options.roots)
      AddChains(search_, subjects_, filter, [this](Subject& subject) { Decide(subject); });
  }

  // Whether Pods that are no subjects may bear on a chain. Those of a Job tell why it has failed.
  [[nodiscard]] bool NeedsOtherPods() {
    return search_.HasSeenPods() || std::ranges::any_of(reports_, [](const Report& report) {
             return report.chain.root() != nullptr && report.chain.root()->kind == "Job";
           });
  }

  [[nodiscard]] std::vector<Report> Finish(Asked* asked) && {
    if (asked != nullptr) *asked = TakeQuestions();
    for (auto& subject : subjects_) {
      auto* report = subject.report;
      if (report == nullptr) continue;
      report->alike = subject.is_wanted ? subject.example.alike : 0;
      if (report->alike > 1) report->pod_names.at(0).names = std::move(subject.example.names);
      report->since = std::min(report->since, now_);
    }
    std::erase_if(reports_, [](const Report& report) { return report.alike == 0; });
    return std::move(reports_);
  }

 private:
  void Decide(Subject& subject) {
    filter_.pause();
    const state::ClusterView view(core_.state, filter_.last_known);
    auto [report, stall] = examine_(subject, view);
    for (const auto& kind : view.unanswered()) unanswered_[report ? report->ns : filter_.ns].insert(kind);
    secrets_.insert(view.wanted_secrets().begin(), view.wanted_secrets().end());
    subject.logs = report ? view.log_requests() : std::vector<state::LogRequest>();
    for (auto& request : subject.logs) request.workload = report->workload;
    if (core_.options.publishes) {  // It reads one log for all Pods that are alike.
      for (auto& request : std::exchange(subject.logs, {}))
        alike_logs_.try_emplace(request.alike, std::move(request));
    }
    subject.stall = stall ? stalls_.Share(*std::move(stall)) : nullptr;

    subject.is_wanted = report && (filter_.ns.empty() || report->ns == filter_.ns) && wanted_(*report);
    if (!subject.is_wanted) return;
    if (subject.report == nullptr) subject.report = &reports_.emplace_back();
    *subject.report = *std::move(report);
    if (core_.options.publishes && !filter_.summarize) subject.report->pod_names = std::vector<PodNames>();
  }

  Asked TakeQuestions() {
    const auto& visited = search_.Visited();
    const auto bears = [&](const std::string& asker) {
      return filter_.ns.empty() || asker == filter_.ns || visited.contains(asker);
    };
    std::erase_if(secrets_, [&](const auto& secret) { return !bears(secret.first); });
    Asked asked{.kinds = search_.Unanswered(), .secrets = std::move(secrets_)};
    for (auto& [asker, kinds] : unanswered_) {
      if (bears(asker)) asked.kinds.merge(kinds);
    }
    for (auto& subject : subjects_)
      std::ranges::move(std::exchange(subject.logs, {}), std::back_inserter(asked.logs));
    for (auto& [alike, request] : alike_logs_) asked.logs.push_back(std::move(request));
    std::erase_if(asked.logs, [&](const state::LogRequest& request) { return !bears(request.ns); });
    return asked;
  }

  const Core& core_;
  const Filter& filter_;
  const Wanted& wanted_;
  const Examine& examine_;
  const WallTime now_;
  std::vector<Report> reports_;    // It never grows past its room, so the subjects can point into it.
  std::vector<Subject> subjects_;  // Of all namespaces, since a root may be in any.
  AlikeStalls stalls_;
  SubjectSearch search_;
  std::map<std::string, state::Unanswered> unanswered_;  // By the namespace that asked.
  state::SecretNames secrets_;
  std::map<Key, state::LogRequest> alike_logs_;
};

}  // namespace

std::vector<Report> Engine::Gather(const Filter& filter, const std::function<bool(const Report&)>& wanted,
                                   WallTime now, Asked* asked) const {
  const Key named =
      filter.named ? OwnerTracker::ResourceKey(filter.named->kind, filter.named->ns, filter.named->name) : 0;
  const Examiner::Examine examine = [&](const Subject& subject, const state::ClusterView& view) {
    const Key key = subject.example.key;
    const WallTime time = TimeOf(key, now);
    if (pods_.GroupOf(key) != nullptr)
      return pods_.Examine(key, view, time, {subject.rooted, subject.awaited});
    // Of one that has gone in a pause, nothing.
    return owners_.Has(key) ? owners_.Examine(key, view, time, key == named) : Examination();
  };
  std::vector<Subject> all;
  for (auto& example : pods_.Examples(filter.summarize)) all.push_back({std::move(example), /*is_pod=*/true});
  for (auto& example : owners_.Examples()) all.push_back({std::move(example)});
  if (const auto matters = [&](const Subject& it) { return Matters(it, filter); };
      !std::ranges::all_of(all, matters)) {
    std::vector<Subject> some;
    std::ranges::copy_if(all, std::back_inserter(some), matters);
    Examiner examiner(core_, filter, wanted, examine, std::move(some), now);
    if (!examiner.NeedsOtherPods()) return std::move(examiner).Finish(asked);
  }
  return Examiner(core_, filter, wanted, examine, std::move(all), now).Finish(asked);
}

std::vector<Report> Engine::List(const Filter& filter, WallTime now, Asked* asked) const {
  const auto wanted = [&](const Report& report) {
    return !report.ignored && (report.stalled || !filter.only_stalled);
  };
  auto reports = Gather(filter, wanted, now, asked);
  const auto name = [](const Report& report) {
    return std::tie(report.ns, report.kind, report.name, report.uid);
  };
  std::vector<size_t> order(reports.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t place) {
    return std::tuple(name(reports[place]), !reports[place].stalled, reports[place].since);
  });
  Reorder(reports, std::move(order));
  // Two revisions of a workload can both be refused. One that has stalled stands for the workload.
  const auto same = [&](const Report& a, const Report& b) { return name(a) == name(b); };
  if (!core_.policy.rollout_began)
    reports.erase(std::unique(reports.begin(), reports.end(), same), reports.end());
  return reports;
}

std::optional<Report> Engine::Explain(const model::ObjectRef& object, WallTime now) const {
  const auto wanted = [&](const Report& report) {
    return report.kind == Name(object.kind) && report.name == object.name &&
           (object.uid.empty() || report.uid == object.uid);
  };
  auto reports = Gather({.ns = object.ns, .named = object}, wanted, now, nullptr);
  if (reports.empty()) return std::nullopt;
  return std::move(*std::ranges::max_element(reports, {}, &Report::stalled));
}

}  // namespace podstall::engine
