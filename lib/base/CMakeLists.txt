podstall_layer(base
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE absl::strings absl::time PkgConfig::lz4 PkgConfig::re2 utf8cpp)
