#pragma once

#include "inspector/inspector.h"
#include "ui/source.h"

namespace podstall::ui {

// Answers from saved files, as of the one moment at which they are judged.
class DumpSource : public Source {
 public:
  struct Options {
    std::string name;
    bool raise = true;  // As in sizing::Policy.
    revisions::Values values = revisions::Values::kHarmless;
  };

  // `inspector` must outlive it.
  DumpSource(const inspector::Inspector& inspector, Options options);

  [[nodiscard]] Status Describe() override;
  [[nodiscard]] std::shared_ptr<const Overview> CurrentOverview() override { return overview_; }
  [[nodiscard]] std::string Stalls(const std::string& ns) override;
  [[nodiscard]] Detail Inspect(const Focus& focus, const Overview& overview) override;
  [[nodiscard]] std::shared_ptr<const std::vector<revisions::WorkloadStartup>> Startups() override {
    return startups_;
  }
  [[nodiscard]] OverheadSeries PastOverhead(const std::string& /*ns*/) override { return {}; }
  [[nodiscard]] Sizing Size(const WorkloadId& id) override;

 private:
  const inspector::Inspector& inspector_;
  const inspector::Explanation explanation_;
  const Options options_;
  std::shared_ptr<const Overview> overview_;
  std::shared_ptr<const std::vector<revisions::WorkloadStartup>> startups_;
};

}  // namespace podstall::ui
