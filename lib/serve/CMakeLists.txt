pkg_check_modules(gnutls REQUIRED IMPORTED_TARGET gnutls)

podstall_layer(serve
  PUBLIC podstall::base
  PRIVATE PkgConfig::gnutls PkgConfig::microhttpd spdlog::spdlog)
