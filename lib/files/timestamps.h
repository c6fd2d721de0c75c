#pragma once

#include <string>
#include <vector>

#include "files/files.h"
#include "model/json.h"

namespace podstall::files {

// Finds the newest moment that saved objects record as past. A timestamp in the future was written by a wrong
// clock or by hand, and does not count, unless so many agree that this machine's clock must be the wrong one.
class Timestamps {
 public:
  explicit Timestamps(WallTime now) : now_(now) {}

  void Add(const model::Json& object, const model::Object& record);
  // Sets `newest` and `future`.
  void Settle(Saved& saved) &&;

 private:
  void Visit(const model::Json& value, const model::Object& record);
  void AddTime(MaybeTime time, const model::Object& record);

  WallTime now_;
  MaybeTime newest_;
  size_t past_ = 0;
  std::vector<Saved::Stamp> ahead_;
};

}  // namespace podstall::files
