pkg_check_modules(gnutls REQUIRED IMPORTED_TARGET gnutls)

podstall_layer(serve
  SOURCES address.cpp certificate.cpp listener.cpp connection_limiter.cpp socket.cpp
  PUBLIC podstall::base
  PRIVATE PkgConfig::gnutls PkgConfig::microhttpd spdlog::spdlog)
