#pragma once

#include "controller/writer.h"
#include "engine/output.h"

namespace podstall::controller {

// Passes the tracker's conclusions on to the log, the writer and the histograms, as far as this
// replica's role and the configuration allow. For the controller's thread.
class Publisher : public engine::Output {
 public:
  struct Mode {
    bool leading = false;
    bool events = false, annotations = false;
    bool operator==(const Mode&) const = default;
  };

  Publisher(Writer& writer, Instruments& instruments) : writer_(writer), instruments_(instruments) {}

  // If the mode is a new one, drops the writes that wait and returns true.
  bool SetMode(Mode mode);

  void Stalled(const engine::Report& report) override;
  void Recovered(const engine::Report& report) override;
  void Annotate(const engine::Report& pod, const engine::StallAnnotations& annotations) override;
  void Gone(const std::string& ns, const std::string& uid) override;
  void StageLeft(diagnosis::Stage stage, Duration spent) override;
  void FirstReady(Duration since_creation) override;
  void Problem(const std::string& what) override;

 private:
  Writer& writer_;
  Instruments& instruments_;
  Mode mode_;
};

}  // namespace podstall::controller
