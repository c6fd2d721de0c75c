podstall_layer(roots
  PUBLIC podstall::diagnosis
  PRIVATE podstall::sizing absl::strings PkgConfig::re2)
