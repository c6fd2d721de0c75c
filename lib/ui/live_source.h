#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <set>

#include "controller/controller.h"
#include "inspector/list_feed.h"
#include "inspector/mends.h"
#include "inspector/questions.h"
#include "ui/contact.h"
#include "ui/failed_jobs.h"
#include "ui/inspections.h"
#include "ui/overhead_log.h"
#include "ui/refresher.h"
#include "ui/source.h"

namespace podstall::ui {

// Answers from the engine of a controller: one that leads or stands by in the cluster, or one that `podstall
// ui` runs for itself. What the engine does not keep is read from the cluster when a reader asks for it.
class LiveSource : public Source, public controller::Subscriber {
 public:
  struct Options {
    // The reader may have fewer rights than the client. So it shows nothing that a container wrote and no
    // values from a Pod template, and starts no watches.
    bool in_cluster = false;
    std::string kubectl = "kubectl";
    revisions::Values values = revisions::Values::kHarmless;
  };

  // The references must outlive it.
  LiveSource(controller::Controller& controller, kube::Client& client, const config::Config& config,
             Options options);
  ~LiveSource() override { Close(); }

  void OnTurn(const controller::Turn& turn) override;
  // Refuses the calls that wait for the controller, and all later ones.
  void Close();
  [[nodiscard]] static Refusal Unanswered() { return {503, "podstall is stopping or busy; try again"}; }
  // A sentence, if the namespace is known not to exist.
  [[nodiscard]] std::optional<std::string> MissingNamespace(const std::string& ns);

  [[nodiscard]] Status Describe() override;
  [[nodiscard]] std::shared_ptr<const Overview> CurrentOverview() override;
  [[nodiscard]] bool HasNewer(const Overview& overview) override { return boards_.HasNewer("", overview); }
  [[nodiscard]] std::string Stalls(const std::string& ns) override;
  [[nodiscard]] Detail Inspect(const Focus& focus, const Overview& overview) override;
  [[nodiscard]] std::shared_ptr<const std::vector<revisions::WorkloadStartup>> Startups() override;
  [[nodiscard]] OverheadSeries PastOverhead(const std::string& ns) override;
  [[nodiscard]] Sizing Size(const WorkloadId& id) override;

 private:
  // What is held up, as the engine lists it.
  struct Listed {
    Overview overview;
    // By UID. Only of a summary, since all would be large.
    std::map<std::string, model::SharedPod> pods;
    std::set<WorkloadId> await_logs;  // A log that is being read may add to their stalls.
  };
  using Question = std::function<void(const controller::Turn&)>;

  // Runs `question` on the controller's thread. It may run after the call has given up, so it owns what it
  // uses. One that `is_long` lets the controller catch up now and then, and waits for any other such.
  template <class Answer>
  Answer Ask(std::function<Answer(const controller::Turn&)> question, bool is_long = false);
  [[nodiscard]] Listed List(bool summarize);
  // Empty while it waits for watches that it has started, if it `may_wait`.
  [[nodiscard]] std::optional<Listed> ListNow(const controller::Turn& turn, engine::Filter filter,
                                              bool may_wait);
  // Returns once a turn has cleared `awaited`, or at `give_up`.
  void AwaitEnd(const bool& awaited, std::chrono::steady_clock::time_point give_up);
  void AddMends(std::span<inspector::Item> rows, bool live);
  // As they are now: null for a workload, and for a Pod that has settled or gone since it was listed.
  [[nodiscard]] std::vector<model::SharedPod> PodsOf(std::span<const inspector::Item> items);
  // Starts a watch for what the rules have asked about, unless there is one.
  bool Watch(const controller::Turn& turn, const watch::Selection& selection) const;
  void RequireInScope(const WorkloadId& id) const;
  // Whether a chain leads into the namespace, or did when this was asked before.
  [[nodiscard]] bool HasLedTo(const std::string& ns, const Overview& overview);
  // The overview's own rows about the object, and what the engine keeps of their Pod.
  [[nodiscard]] Detail FromEngine(const Focus& focus, const Overview& overview);
  [[nodiscard]] Detail FromCluster(const Focus& focus);
  void AddFromEngine(Detail& detail);
  [[nodiscard]] engine::Policy CurrentPolicy();
  // The engine takes a Job that has failed for no stall, but `explain` lists it.
  void AddFailedJobs(std::vector<inspector::Item>& rows);

  controller::Controller& controller_;
  kube::Client& client_;
  inspector::LiveCluster cluster_{client_, /*only_lists=*/true};
  const Options options_;
  const std::vector<std::string> namespaces_;
  const std::string selector_;
  const std::string only_ns_;  // Where watches may be added in other namespaces, the one to show.
  const bool raise_;
  std::stop_source closed_;
  Inspections inspections_;
  FailedJobs failed_jobs_;                // It belongs to the thread of failures_.
  inspector::Questions rules_questions_;  // It belongs to the controller's thread,
  bool in_long_question_ = false;         // and so does this.

  std::mutex mutex_;  // For those up to the next gap.
  std::deque<Question> questions_, long_questions_;
  bool starting_watches_ = false, reading_logs_ = false;
  std::condition_variable arrived_;  // One of those two has ended.
  // The last that were found in contact, and for which refusals.
  std::pair<std::string, std::vector<inspector::Mended>> mends_;
  OverheadLog overhead_;
  std::set<std::string> led_to_;

  std::mutex stalls_mutex_;  // The whole list is large, so one is made at a time.
  // Last, since their threads use the rest.
  Contact contact_{client_, closed_.get_token()};
  Refresher<std::optional<std::string>> missing_namespaces_{3s, 5s};
  Refresher<std::vector<inspector::Mended>> new_mends_{3s, 2s};
  Refresher<FailedJobs::Readings> failures_{500ms, 3s};
  Refresher<Overview> boards_{500ms, 10s};
  Refresher<std::vector<revisions::WorkloadStartup>> startups_{2s, 10s};
  Refresher<Detail> details_{2s, 150ms};
};

template <class Answer>
Answer LiveSource::Ask(std::function<Answer(const controller::Turn&)> question, bool is_long) {
  constexpr Duration kShortAnswer = 8s, kLongAnswer = 1min;
  auto task = std::make_shared<std::packaged_task<Answer(const controller::Turn&)>>(std::move(question));
  auto answer = task->get_future();
  {
    const std::lock_guard lock(mutex_);
    if (closed_.stop_requested()) throw Unanswered();
    (is_long ? long_questions_ : questions_)
        .emplace_back([task = std::move(task)](const controller::Turn& turn) { (*task)(turn); });
  }
  controller_.Wake();
  try {
    if (answer.wait_for(is_long ? kLongAnswer : kShortAnswer) == std::future_status::ready)
      return answer.get();
  } catch (const std::future_error&) {  // Close has dropped it.
  }
  throw Unanswered();
}

}  // namespace podstall::ui
