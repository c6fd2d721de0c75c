#pragma once

#include <exception>

#include "snapshot/collector.h"
#include "snapshot/input.h"

namespace podstall::snapshot {

// What StreamJson has not read, for ParseJson to go on with.
struct Unread {
  // If that is part of a list, it begins with the list's opening. Every line keeps its number.
  std::string text;
  size_t line = 1;           // The first of `text`.
  std::exception_ptr error;  // What the collector threw, if that ended the reading.
};

// Gives the collector what ParseJson would, for as long as the JSON is well-formed, and holds one object at a
// time. `input` stands at the start of line number `line`. It reports no error of syntax itself.
[[nodiscard]] Unread StreamJson(Input input, size_t line, Collector& collector);

}  // namespace podstall::snapshot
