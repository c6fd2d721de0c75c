podstall_layer(webhook
  PUBLIC podstall::config podstall::healing PkgConfig::prometheus
  PRIVATE podstall::serve absl::strings spdlog::spdlog)
