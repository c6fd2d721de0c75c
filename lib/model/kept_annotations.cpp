#include "model/kept_annotations.h"

#include <algorithm>
#include <utility>

namespace podstall::model {
namespace {

std::vector<std::string>& RequestedAnnotations() {
  static std::vector<std::string> keys;
  return keys;
}

}  // namespace

void KeepAnnotations(std::vector<std::string> keys) { RequestedAnnotations() = std::move(keys); }

bool IsRequestedAnnotation(std::string_view key) {
  const auto& keys = RequestedAnnotations();
  return std::ranges::find(keys, key) != keys.end();
}

}  // namespace podstall::model
