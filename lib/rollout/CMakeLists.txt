podstall_layer(rollout
  PUBLIC podstall::report podstall::startup
  PRIVATE absl::strings PkgConfig::re2)
