podstall_layer(waits
  PUBLIC podstall::base
  PRIVATE absl::strings PkgConfig::re2)
