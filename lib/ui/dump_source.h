#pragma once

#include "engine/engine.h"
#include "ui/source.h"

namespace podstall::ui {

// Answers from saved files, as of the one moment at which they are judged.
class DumpSource : public Source {
 public:
  struct Options {
    std::string name;
    snapshot::Scope scope;
    engine::Policy policy;
    bool raise = true;  // As in sizing::Policy.
    revisions::Values values = revisions::Values::kHarmless;
  };

  // `explanation` is of `saved`, which must outlive the source.
  DumpSource(const snapshot::Saved& saved, report::Explanation explanation, Options options);

  [[nodiscard]] Status Describe() override;
  [[nodiscard]] std::shared_ptr<const Board> CurrentBoard() override { return board_; }
  [[nodiscard]] std::string Stalls(const std::string& ns) override;
  [[nodiscard]] Detail Inspect(const report::Item& row, WallTime at) override;
  [[nodiscard]] Detail InspectHealthy(const WorkloadId& id, WallTime at) override;
  [[nodiscard]] std::shared_ptr<const std::vector<revisions::WorkloadStartup>> Startups() override {
    return startups_;
  }
  [[nodiscard]] OverheadSeries PastOverhead(const std::string& /*ns*/) override { return {}; }
  [[nodiscard]] Sizing Size(const WorkloadId& id) override;

 private:
  const snapshot::Saved& saved_;
  const report::Explanation explanation_;
  const Options options_;
  const std::unique_ptr<const engine::Engine> engine_;
  std::shared_ptr<const Board> board_;
  std::shared_ptr<const std::vector<revisions::WorkloadStartup>> startups_;
};

}  // namespace podstall::ui
