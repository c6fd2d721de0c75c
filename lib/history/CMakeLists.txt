podstall_layer(history
  PUBLIC podstall::config podstall::report PkgConfig::prometheus
  PRIVATE absl::strings PkgConfig::re2 SQLiteCpp spdlog::spdlog)
