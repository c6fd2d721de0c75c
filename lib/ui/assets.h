#pragma once

#include <optional>
#include <string_view>

namespace podstall::ui {

struct Asset {
  std::string_view bytes, content_type;
};

// A file of the page. `path` is as in the URL: "/index.html", "/assets/app.js".
[[nodiscard]] std::optional<Asset> FindAsset(std::string_view path);

}  // namespace podstall::ui
