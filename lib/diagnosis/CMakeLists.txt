podstall_layer(diagnosis
  PUBLIC podstall::state podstall::waits
  PRIVATE podstall::sizing absl::strings PkgConfig::re2)
