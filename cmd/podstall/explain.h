#pragma once

#include "commands.h"
#include "report/explanation.h"

namespace podstall::cmd {

// Reads the files of -f into `saved`, which the result points into, and judges them.
[[nodiscard]] report::Explanation JudgeFiles(const ExplainFlags& flags, const snapshot::Scope& scope,
                                             const engine::Policy& policy, snapshot::Saved& saved,
                                             model::PodForm form = model::PodForm::kWhole);

}  // namespace podstall::cmd
