podstall_layer(history
  PUBLIC podstall::controller podstall::report
  PRIVATE absl::strings PkgConfig::re2 SQLiteCpp spdlog::spdlog)
