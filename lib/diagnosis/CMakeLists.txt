podstall_layer(diagnosis
  PUBLIC podstall::state podstall::dependencies
  PRIVATE podstall::sizing absl::strings PkgConfig::re2)
