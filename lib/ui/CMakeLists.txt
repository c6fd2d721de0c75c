pkg_check_modules(gnutls REQUIRED IMPORTED_TARGET gnutls)

podstall_layer(ui
  PUBLIC podstall::controller podstall::report podstall::serve podstall::revisions
  PRIVATE podstall::history absl::strings PkgConfig::gnutls spdlog::spdlog)
include(assets.cmake)
