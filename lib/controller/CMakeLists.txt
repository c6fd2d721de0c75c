podstall_layer(controller
  PUBLIC podstall::config podstall::watch podstall::engine PkgConfig::prometheus
  PRIVATE podstall::serve absl::strings spdlog::spdlog)
