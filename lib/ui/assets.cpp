#include "ui/assets.h"

namespace podstall::ui {

std::optional<Asset> FindAsset(std::string_view path) {
  if (path != "/index.html") return std::nullopt;
  return Asset{"<!doctype html><title>podstall</title>", "text/html; charset=utf-8"};
}

}  // namespace podstall::ui
