#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace podstall::report {

using Json = nlohmann::ordered_json;

// Takes a value part by part, so that one description of a type gives its tree, its JSON and its YAML.
class Writer {
 public:
  enum class Shape : uint8_t { kObject, kArray };

  virtual ~Writer() = default;

  // Names the next value, in an object. `key` is a literal of letters, and so needs no escape.
  Writer& operator[](std::string_view key) {
    key_ = key;
    return *this;
  }

  virtual void Text(std::string_view text) = 0;
  // Null, a boolean or a number.
  virtual void Scalar(const Json& value) = 0;

  void Object(auto write_members) {
    Open(Shape::kObject);
    write_members();
    Close();
  }
  void Array(auto write_elements) {
    Open(Shape::kArray);
    write_elements();
    Close();
  }

 protected:
  virtual void Open(Shape shape) = 0;
  virtual void Close() = 0;

  std::string_view key_;
};

class TreeWriter final : public Writer {
 public:
  void Text(std::string_view text) override { Add(text); }
  void Scalar(const Json& value) override { Add(value); }
  [[nodiscard]] Json Take() { return std::move(root_); }

 private:
  void Open(Shape shape) override;
  void Close() override { open_.pop_back(); }
  Json& Add(Json value);

  Json root_;
  std::vector<Json*> open_;
};

enum class Syntax : uint8_t { kJson, kJsonLine, kYaml };
using Output = std::function<void(std::string_view)>;

// Its JSON is what Dump makes of the tree, with each string made Printable.
class TextWriter final : public Writer {
 public:
  // `output` gets the text in pieces, the last when the outermost value ends. No newline follows that.
  TextWriter(Syntax syntax, Output output) : syntax_(syntax), output_(std::move(output)) {}

  void Text(std::string_view text) override;
  void Scalar(const Json& value) override;

 private:
  struct Level {
    Shape shape;
    bool empty = true;
  };

  void Open(Shape shape) override;
  void Close() override;
  void BeginJsonValue();
  void BeginYamlValue();
  void BeginScalar();
  void EndValue();
  void NewLine(size_t depth);
  void Quote(std::string_view text);
  // Adds that many bytes to the text, for the caller to fill.
  char* Extend(size_t count);
  void Put(std::string_view text) { text.copy(Extend(text.size()), text.size()); }

  Syntax syntax_;
  Output output_;
  std::vector<Level> open_;
  std::string buffer_;
  size_t used_ = 0;
};

}  // namespace podstall::report
