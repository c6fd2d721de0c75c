podstall_layer(rollout
  PUBLIC podstall::report
  PRIVATE absl::strings PkgConfig::re2)
