#pragma once

#include <string>
#include <string_view>

// The words that operators commonly use, in the names of fields and in conditions and phases.
namespace podstall::custom {

// What a member of a status holds, by its name.
enum class Holds : uint8_t { kOther, kPast, kPhase, kError, kMessage, kFlag, kEndTime };
[[nodiscard]] Holds WhatHolds(std::string_view key);

// "ACK.ResourceSynced" gives "ack resource synced".
[[nodiscard]] std::string WordsOf(std::string_view name);

enum class Says : uint8_t {
  // Of a reason, a phase or a type, as WordsOf gives it.
  kFault,
  kOutage,
  kWork,
  kNotYet,
  kOff,
  kPause,
  kEnd,
  kHealth,
  // Of a type.
  kGate,
  kGoal,
  kSync,
  // Of a message as it is.
  kFaultFirst,
  kFaultInProse,
  kWaitInProse,
};
[[nodiscard]] bool Has(Says says, std::string_view text);

}  // namespace podstall::custom
