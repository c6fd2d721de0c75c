#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "snapshot/assembler.h"
#include "snapshot/coverage.h"
#include "snapshot/files.h"

namespace podstall::snapshot {

// Turns documents into records, and keeps the last state of each object. Throws Error at an object
// that is malformed or cut off.
class Collector : public Sink {
 public:
  explicit Collector(std::string default_namespace) : default_namespace_(std::move(default_namespace)) {}

  void Item(const nlohmann::json& item) override;
  void Document(const nlohmann::json& document) override;

  [[nodiscard]] Saved& saved() { return saved_; }
  // Lists and objects of any kind, and Pods, that have been read so far.
  [[nodiscard]] size_t objects() const { return objects_; }
  [[nodiscard]] size_t pods() const { return pods_; }
  // The last document was a Pod from a server, and lacked the end of its status.
  [[nodiscard]] bool ended_inside_pod() const { return ended_inside_pod_; }

  [[nodiscard]] Saved Finish() &&;

 private:
  struct Type {
    std::string_view api_version, kind;
  };

  void Take(const nlohmann::json& object, bool deleted = false);
  void TakeAs(Type type, const nlohmann::json& object, bool deleted);
  void EndList(Type type, const nlohmann::json& list);
  void Keep(model::Object record, const nlohmann::json& object, bool deleted);

  std::string default_namespace_;
  Saved saved_;
  std::deque<model::Object> records_;
  std::unordered_map<std::string, size_t> places_;  // In records_, by kind and name.
  // Items without a kind, packed, until their list names it: in YAML it comes after them.
  std::vector<std::vector<uint8_t>> untyped_;
  // What was wrong with the last item. If the list ends there, the cause is that it was cut off.
  std::optional<std::string> bad_item_;
  std::set<model::Kind> seen_;
  Coverage coverage_;
  size_t typed_items_ = 0;            // Of the current document.
  std::optional<int> kubelet_minor_;  // The newest.
  size_t objects_ = 0, pods_ = 0;
  bool ended_inside_pod_ = false;
};

// Tells the encoding and format of one file's bytes, and gives its objects and logs to `collector`.
// Throws NotObjects if it is no Kubernetes output, and Error if it is but cannot be read.
void ReadObjects(std::string bytes, Collector& collector);

// Takes the logs, and nothing else, from a logs.txt of `kubectl cluster-info dump`.
void ReadLogs(std::string bytes, Saved& saved);

}  // namespace podstall::snapshot
