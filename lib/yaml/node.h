#pragma once

#include <functional>
#include <map>
#include <span>

#include "base/time.h"
#include "yaml/reader.h"

namespace podstall::yaml {

// A value of the configuration or of a kubeconfig, to be read as the type that it must have. Whatever does
// not fit throws Error with the place and the fix. A null or absent value reads as empty. Cheap to copy.
class Node {
 public:
  struct Source {
    std::string name;
    bool is_file = true;       // Or else a flag, for example.
    bool has_secrets = false;  // Errors then give the line alone, and repeat no value.
  };
  using Reader = std::function<void(const Node&)>;
  struct Field {
    std::string_view key;
    Reader read;
    bool required = false;
  };

  // An absent value.
  Node() = default;
  // The documents of a file in any encoding that ToUtf8 knows; at least one.
  [[nodiscard]] static std::vector<Node> Documents(std::string bytes, const Source& source, Options options);
  // Text, or a list of texts, that comes from `source`, such as a flag, and not from a file.
  [[nodiscard]] static Node Given(std::string source, std::string text);
  [[nodiscard]] static Node GivenList(std::string source, std::span<const std::string> texts);

  [[nodiscard]] bool present() const { return value_->kind != Value::Kind::kNull; }
  [[nodiscard]] const Value& value() const { return *value_; }

  [[nodiscard]] Node operator[](const std::string& key) const;
  // Makes operator[] give `value` for `key`, whatever the file says.
  void Replace(const std::string& key, Node value);
  // Calls the reader of each key that is there, and refuses any other key. At the root, keys that
  // begin with "x-" are ignored, so that they can hold anchors.
  void Fields(const std::vector<Field>& fields) const;
  // The keys and values of a map in which the user chooses the keys.
  [[nodiscard]] std::vector<std::pair<Node, Node>> Entries() const;
  [[nodiscard]] std::vector<Node> Items() const;

  [[nodiscard]] std::string Text() const;
  // Text(), with a relative path taken from the folder of the file.
  [[nodiscard]] std::string Path() const;
  // Text that is one of `choices`, which are each a `noun`, such as "stage".
  [[nodiscard]] std::string Choice(std::string_view noun, const std::vector<std::string_view>& choices) const;
  // False if it is absent.
  [[nodiscard]] bool Flag() const;

  // These must be present.
  [[nodiscard]] bool Bool() const;
  [[nodiscard]] int Integer(int min, int max) const;
  [[nodiscard]] double Number(double min, double max) const;
  [[nodiscard]] Duration Time() const;

  // "FILE:LINE:COLUMN", or less, as its source says. An absent value has the place of its parent.
  [[nodiscard]] std::string Where() const;
  // `problem` is "what is wrong; the fix".
  [[noreturn]] void Fail(std::string_view problem) const;

 private:
  Node(Value::Pointer value, Source source, Place place, std::string path = "");
  [[nodiscard]] Node Child(const Value::Pointer& value, std::string path, Place if_null) const;
  [[nodiscard]] std::string PathTo(const std::string& key) const;
  void RequireMap() const;
  [[noreturn]] void Expected(std::string_view what, std::string_view fix) const;

  Value::Pointer value_ = std::make_shared<const Value>();
  Source source_{.is_file = false, .has_secrets = true};
  Place place_;
  std::string path_;  // Such as "limits.rules[0].selector".
  std::map<std::string, std::shared_ptr<const Node>> replaced_;
};

}  // namespace podstall::yaml
