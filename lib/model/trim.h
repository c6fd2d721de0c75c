#pragma once

#include "model/kinds.h"

namespace podstall::model {

// An object may be a megabyte, and anyone who may create one could swell the controller with it.
inline constexpr size_t kMaxRecordBytes = 128 << 10;
inline constexpr size_t kMaxDetailsBytes = 64 << 10;

// Brings a record within these limits, by shortening its longest texts and lists, and then sets
// Meta::trimmed. A Pod's details lose their long variables, and are dropped if that is not enough: part of a
// script may mean something else than all of it. `wire_bytes` spares small objects the work.
void Trim(Object& object, size_t wire_bytes);

}  // namespace podstall::model
