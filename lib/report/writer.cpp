#include "report/writer.h"

#include <yaml-cpp/emitter.h>

#include <algorithm>

#include "base/text.h"

namespace podstall::report {
namespace {

constexpr size_t kPieceBytes = size_t{64} << 10;
constexpr size_t kIndentStep = 2;

// Without an early exit, so that the compiler looks at many bytes at a time.
bool StandsAsItIs(std::string_view text) {
  uint8_t odd = 0;
  for (const char c : text) odd |= (c < ' ') | (c > '~') | (c == '"') | (c == '\\');
  return odd == 0;
}

}  // namespace

Json& TreeWriter::Add(Json value) {
  if (open_.empty()) return root_ = std::move(value);
  auto& parent = *open_.back();
  if (parent.is_array()) return parent.emplace_back(std::move(value));
  return parent.get_ref<Json::object_t&>().emplace_back(key_, std::move(value)).second;
}

void TreeWriter::Open(Shape shape) {
  // An object that grows copies its members, with all that they hold.
  constexpr size_t kOuterMembers = 32, kInnerMembers = 8;
  auto& added = Add(shape == Shape::kObject ? Json::object() : Json::array());
  if (added.is_object())
    added.get_ref<Json::object_t&>().reserve(open_.empty() ? kOuterMembers : kInnerMembers);
  open_.push_back(&added);
}

char* TextWriter::Extend(size_t count) {
  if (used_ + count > buffer_.size()) [[unlikely]]
    buffer_.resize(2 * (used_ + count));
  return buffer_.data() + std::exchange(used_, used_ + count);
}

void TextWriter::NewLine(size_t depth) {
  if (syntax_ == Syntax::kJsonLine) return;
  Put("\n");
  std::fill_n(Extend(depth * kIndentStep), depth * kIndentStep, ' ');
}

void TextWriter::Quote(std::string_view text) {
  if (StandsAsItIs(text)) {
    Put("\"");
    Put(text);
    Put("\"");
  } else if (syntax_ == Syntax::kYaml) {
    YAML::Emitter quoted;
    quoted << YAML::DoubleQuoted << Printable(text);
    Put(quoted.c_str());
  } else {
    Put("\"");
    for (const char c : Printable(text)) {
      if (c == '"' || c == '\\') Put("\\");
      *Extend(1) = c;
    }
    Put("\"");
  }
}

void TextWriter::BeginJsonValue() {
  if (open_.empty()) return;
  if (!std::exchange(open_.back().empty, false)) Put(",");
  NewLine(open_.size());
  if (open_.back().shape == Shape::kArray) return;
  Put("\"");
  Put(key_);
  Put("\":");
  if (syntax_ == Syntax::kJson) Put(" ");
}

// As far as the colon or the dash.
void TextWriter::BeginYamlValue() {
  if (open_.empty()) return;
  const bool is_first = std::exchange(open_.back().empty, false);
  if (!is_first || (open_.size() > 1 && open_[open_.size() - 2].shape == Shape::kObject)) {
    NewLine(open_.size() - 1);
  } else if (open_.size() > 1) {
    Put(" ");
  }
  if (open_.back().shape == Shape::kArray) return Put("-");
  Put(key_);
  Put(":");
}

void TextWriter::BeginScalar() {
  if (syntax_ != Syntax::kYaml) return BeginJsonValue();
  BeginYamlValue();
  Put(" ");
}

void TextWriter::EndValue() {
  if (open_.empty() || used_ >= kPieceBytes) output_({buffer_.data(), std::exchange(used_, 0)});
}

// In quotes in YAML too, or a Pod named "no" would read as false.
void TextWriter::Text(std::string_view text) {
  BeginScalar();
  Quote(text);
  EndValue();
}

void TextWriter::Scalar(const Json& value) {
  BeginScalar();
  if (value.is_number()) {
    Put(value.dump());
  } else {
    Put(value.is_null() ? "null" : value.get<bool>() ? "true" : "false");
  }
  EndValue();
}

void TextWriter::Open(Shape shape) {
  if (syntax_ == Syntax::kYaml) {
    BeginYamlValue();
  } else {
    BeginJsonValue();
    Put(shape == Shape::kObject ? "{" : "[");
  }
  open_.push_back({shape});
}

void TextWriter::Close() {
  const auto [shape, empty] = open_.back();
  open_.pop_back();
  if (syntax_ != Syntax::kYaml) {
    if (!empty) NewLine(open_.size());
    Put(shape == Shape::kObject ? "}" : "]");
  } else if (empty) {
    Put(shape == Shape::kObject ? " {}" : " []");
  }
  EndValue();
}

}  // namespace podstall::report
