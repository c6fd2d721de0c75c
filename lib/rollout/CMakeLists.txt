podstall_layer(rollout
  PUBLIC podstall::report podstall::revisions
  PRIVATE absl::strings PkgConfig::re2)
