#include "kube/kubeconfig_node.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/file.h"
#include "base/text.h"

namespace podstall::kube {
namespace {

using Kind = yaml::Value::Kind;

// Enough for a thousand clusters with their certificates.
constexpr size_t kMaxKubeconfigBytes = size_t{16} << 20;
// Aliases let a small file stand for a vast or deep tree.
constexpr size_t kMaxKubeconfigAliasBytes = size_t{256} << 20;
constexpr size_t kMaxKubeconfigDepth = 2000;
constexpr size_t kMaxExtensionValues = 1000;

constexpr std::string_view kMustBeMap = "must be a mapping; write it as lines of key: value";

nlohmann::json NumberOrBoolOrText(const std::string& text) {
  auto parsed = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  return parsed.is_number() || parsed.is_boolean() ? parsed : nlohmann::json(text);
}

}  // namespace

KubeconfigNode KubeconfigNode::Load(const std::string& path) {
  return Read(path, "kubeconfig", true).front();
}

std::vector<KubeconfigNode> KubeconfigNode::LoadAll(const std::string& path, const std::string& what) {
  return Read(path, what, false);
}

KubeconfigNode KubeconfigNode::Given(std::string source, std::string text) {
  KubeconfigNode node;
  node.file_ = std::move(source);
  node.value_ =
      std::make_shared<const yaml::Value>(yaml::Value{.kind = Kind::kScalar, .text = std::move(text)});
  return node;
}

KubeconfigNode KubeconfigNode::GivenList(std::string source, std::span<const std::string> texts) {
  yaml::Value list{.kind = Kind::kList};
  for (const auto& text : texts) list.items.push_back(Given("", text).value_);
  KubeconfigNode node;
  node.file_ = std::move(source);
  node.value_ = std::make_shared<const yaml::Value>(std::move(list));
  return node;
}

void KubeconfigNode::Replace(const std::string& key, KubeconfigNode value) {
  replaced_[key] = std::make_shared<const KubeconfigNode>(std::move(value));
}

std::vector<KubeconfigNode> KubeconfigNode::Read(const std::string& path, const std::string& what,
                                                 bool first_only) {
  KubeconfigNode file;
  file.line_ = 1;
  file.file_ = path;
  std::string text;
  try {
    text = yaml::WithUnixLineEnds(ToUtf8(ReadFile(path, kMaxKubeconfigBytes)));
  } catch (const Error& error) {
    throw Error(fmt::format("{}; check the path of the {}", error.what(), what));
  }
  // Other tools write kubeconfigs too, so every fault that can be tolerated is.
  const auto refuse_if_fatal = [&](const yaml::Problem& problem) {
    if (!problem.fatal) return;
    file.line_ = problem.place.line;
    const auto why = problem.detail.empty() ? "too deep, or too many aliases" : problem.detail;
    throw file.Problem(fmt::format("not valid YAML ({}); check the indentation and the quotes", why));
  };
  std::vector<KubeconfigNode> documents;
  yaml::Read(text, {.max_depth = kMaxKubeconfigDepth,
                    .max_alias_bytes = kMaxKubeconfigAliasBytes,
                    .first_document_only = first_only,
                    .on_problem = refuse_if_fatal,
                    .on_document = [&](const auto& document) {
                      documents.push_back(file.Child(document, "a " + what));
                    }});
  if (documents.empty()) documents.push_back(file);
  return documents;
}

KubeconfigNode KubeconfigNode::Child(yaml::Value::Pointer value, std::string key) const {
  KubeconfigNode child;
  child.file_ = file_;
  child.value_ = std::move(value);
  child.key_ = std::move(key);
  child.line_ = child.present() && line_ > 0 ? child.value_->place.line : line_;
  return child;
}

void KubeconfigNode::Require(Kind kind, std::string_view otherwise) const {
  if (present() && value_->kind != kind) throw Problem(fmt::format("{} {}", key_, otherwise));
}

KubeconfigNode KubeconfigNode::operator[](const std::string& key) const {
  if (const auto replaced = replaced_.find(key); replaced != replaced_.end()) return *replaced->second;
  Require(Kind::kMap, kMustBeMap);
  const auto found = std::ranges::find(value_->keys, key, &yaml::Value::text);
  if (found == value_->keys.end()) return Child(std::make_shared<const yaml::Value>(), key);
  return Child(value_->items[found - value_->keys.begin()], key);
}

std::vector<std::string> KubeconfigNode::Keys() const {
  Require(Kind::kMap, kMustBeMap);
  std::vector<std::string> keys;
  for (const auto& key : value_->keys) keys.push_back(key->text);
  return keys;
}

std::vector<KubeconfigNode> KubeconfigNode::Items() const {
  Require(Kind::kList, R"(must be a list; start each entry with "- ")");
  std::vector<KubeconfigNode> items;
  for (const auto& item : value_->items) items.push_back(Child(item, "an entry of " + key_));
  return items;
}

std::string KubeconfigNode::Text() const {
  Require(Kind::kScalar, "must be text; put the value in quotes");
  return value_->text;
}

bool KubeconfigNode::Flag() const {
  const auto flag = yaml::ToBool(value_->text);
  if (present() && !flag) throw Problem(key_ + " is not a yes or a no; write true or false");
  return flag.value_or(false);
}

std::string KubeconfigNode::Path() const {
  std::string path = Text();
  if (path.empty() || line_ == 0) return path;
  std::error_code ignored;
  return std::filesystem::absolute(file_, ignored).parent_path() / path;
}

std::string KubeconfigNode::Json() const {
  if (value_->count > kMaxExtensionValues)
    throw Problem(fmt::format("{} holds more than {} values; shorten it", key_, kMaxExtensionValues));
  return ToJson(*value_, NumberOrBoolOrText).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string KubeconfigNode::Place() const {
  return line_ == 0 ? file_ : fmt::format("{}:{}", Printable(file_), line_);
}

Error KubeconfigNode::Problem(std::string_view what) const { return Error(Place() + ": " + Printable(what)); }

}  // namespace podstall::kube
