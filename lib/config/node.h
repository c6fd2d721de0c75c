#pragma once

#include <functional>

#include "base/time.h"
#include "config/document.h"

namespace podstall::config {

// A value of the configuration, to be read as the type that it must have. Whatever does not fit
// throws Error with the file, the place, the path of keys and the fix. Cheap to copy.
//
//   node.Fields({{"burst", [&](const Node& n) { writes.burst = n.Integer(1, 1000); }},
//                {"enabled", Into(writes.enabled)}});
class Node {
 public:
  using Reader = std::function<void(const Node&)>;
  struct Field {
    std::string_view key;
    Reader read;
    bool required = false;
  };

  // The root of a document.
  Node(Value::Pointer root, std::string file_name);

  // Calls the reader of each key that is there, and refuses any other key. At the root, keys that
  // begin with "x-" are ignored, so that they can hold anchors. A null counts as an empty map.
  void Fields(const std::vector<Field>& fields) const;

  // The keys and values of a map in which the user chooses the keys.
  [[nodiscard]] std::vector<std::pair<Node, Node>> Entries() const;

  // A null counts as an empty list, or as empty text.
  [[nodiscard]] std::vector<Node> Items() const;
  [[nodiscard]] std::string Text() const;

  [[nodiscard]] bool Bool() const;
  [[nodiscard]] int Integer(int min, int max) const;
  [[nodiscard]] double Number(double min, double max) const;
  [[nodiscard]] Duration Time() const;

  // Text that is one of `choices`, which are each a `noun`, such as "stage".
  [[nodiscard]] std::string Choice(std::string_view noun, const std::vector<std::string_view>& choices) const;

  // `problem` is "what is wrong; the fix".
  [[noreturn]] void Fail(std::string_view problem) const;

 private:
  [[nodiscard]] Node Child(Value::Pointer value, std::string path) const;
  [[noreturn]] void Expected(std::string_view what, std::string_view fix) const;

  Value::Pointer value_;
  std::string file_name_;
  std::string path_;  // Such as "limits.rules[0].selector".
  Place place_;
};

// Readers that store a value, which must outlive them.
[[nodiscard]] Node::Reader Into(bool& target);
[[nodiscard]] Node::Reader Into(Duration& target);
[[nodiscard]] Node::Reader Into(std::string& target);

}  // namespace podstall::config
