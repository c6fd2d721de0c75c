#pragma once

#include "base/error.h"
#include "yaml/reader.h"

namespace podstall::kube {

// A value in a kubeconfig that knows its file, line and key. A key that is absent or null gives an
// absent node, which reads as empty. Reading a value as the wrong type throws Error.
class KubeconfigNode {
 public:
  // The top of a file in YAML or JSON. Throws Error if it cannot be read or parsed.
  [[nodiscard]] static KubeconfigNode Load(const std::string& path);

  [[nodiscard]] bool present() const { return value_->kind != yaml::Value::Kind::kNull; }

  [[nodiscard]] KubeconfigNode operator[](const std::string& key) const;
  [[nodiscard]] std::vector<std::string> Keys() const;
  [[nodiscard]] std::vector<KubeconfigNode> Items() const;
  [[nodiscard]] std::string Text() const;
  [[nodiscard]] bool Flag() const;
  // Text(), with a relative path taken from the folder of the file.
  [[nodiscard]] std::string Path() const;
  [[nodiscard]] std::string Json() const;

  // "FILE:LINE". An absent node has the place of its parent.
  [[nodiscard]] std::string Place() const;
  // An error to throw: "FILE:LINE: what", made printable.
  [[nodiscard]] Error Problem(std::string_view what) const;

 private:
  KubeconfigNode() = default;
  [[nodiscard]] KubeconfigNode Child(yaml::Value::Pointer value, std::string key) const;
  void Require(yaml::Value::Kind kind, std::string_view otherwise) const;

  yaml::Value::Pointer value_;
  std::string file_;
  int line_ = 1;
  std::string key_;
};

}  // namespace podstall::kube
