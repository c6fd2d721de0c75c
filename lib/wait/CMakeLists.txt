podstall_layer(wait
  PUBLIC podstall::report
  PRIVATE absl::strings PkgConfig::re2)
