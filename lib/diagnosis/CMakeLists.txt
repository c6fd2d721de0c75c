podstall_layer(diagnosis
  PUBLIC podstall::state
  PRIVATE podstall::sizing absl::strings PkgConfig::re2)
