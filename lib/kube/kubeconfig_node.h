#pragma once

#include <map>
#include <span>

#include "base/error.h"
#include "yaml/reader.h"

namespace podstall::kube {

// A value in a kubeconfig that knows its file, line and key. A key that is absent or null gives an
// absent node, which reads as empty. Reading a value as the wrong type throws Error.
class KubeconfigNode {
 public:
  // An absent node.
  KubeconfigNode() = default;
  // The top of a file in YAML or JSON. Throws Error if it cannot be read or parsed.
  [[nodiscard]] static KubeconfigNode Load(const std::string& path);
  // The same for each document of a file. `what` is for errors: "kuberc".
  [[nodiscard]] static std::vector<KubeconfigNode> LoadAll(const std::string& path, const std::string& what);
  // Text, or a list of texts, that comes from `source`, such as a flag, and not from a file.
  [[nodiscard]] static KubeconfigNode Given(std::string source, std::string text);
  [[nodiscard]] static KubeconfigNode GivenList(std::string source, std::span<const std::string> texts);

  // Makes operator[] give `value` for `key`, whatever the file says.
  void Replace(const std::string& key, KubeconfigNode value);

  [[nodiscard]] bool present() const { return value_->kind != yaml::Value::Kind::kNull; }

  [[nodiscard]] KubeconfigNode operator[](const std::string& key) const;
  [[nodiscard]] std::vector<std::string> Keys() const;
  [[nodiscard]] std::vector<KubeconfigNode> Items() const;
  [[nodiscard]] std::string Text() const;
  [[nodiscard]] bool Flag() const;
  // Text(), with a relative path taken from the folder of the file.
  [[nodiscard]] std::string Path() const;
  [[nodiscard]] std::string Json() const;

  // "FILE:LINE", or the source of what was given. An absent node has the place of its parent.
  [[nodiscard]] std::string Place() const;
  // An error to throw: "FILE:LINE: what", made printable.
  [[nodiscard]] Error Problem(std::string_view what) const;

 private:
  [[nodiscard]] static std::vector<KubeconfigNode> Read(const std::string& path, const std::string& what,
                                                        bool first_only);
  [[nodiscard]] KubeconfigNode Child(yaml::Value::Pointer value, std::string key) const;
  void Require(yaml::Value::Kind kind, std::string_view otherwise) const;

  yaml::Value::Pointer value_ = std::make_shared<const yaml::Value>();
  std::string file_;
  int line_ = 0;  // 0 if `file_` names another source.
  std::string key_;
  std::map<std::string, std::shared_ptr<const KubeconfigNode>> replaced_;
};

}  // namespace podstall::kube
