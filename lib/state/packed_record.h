#pragma once

#include <mutex>

#include "model/decode.h"

namespace podstall::state {

// A record that stays packed until it is first read. It suits a kind of which a cluster has thousands, and
// a stall involves few. Several threads may read it.
template <class Record>
class PackedRecord {
 public:
  explicit PackedRecord(const Record& record) : bytes_(model::Pack(record)) {}

  [[nodiscard]] const Record& Unpacked() const {
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    if (!record_) record_ = std::make_unique<const Record>(model::FromProtobuf<Record>(bytes_));
    return *record_;
  }

  bool operator==(const PackedRecord& other) const { return bytes_ == other.bytes_; }

 private:
  std::string bytes_;
  mutable std::unique_ptr<const Record> record_;
};

}  // namespace podstall::state
