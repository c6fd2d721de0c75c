podstall_layer(base
  PUBLIC absl::btree absl::flat_hash_map absl::hash fmt::fmt Threads::Threads
  PRIVATE absl::strings absl::time PkgConfig::lz4 PkgConfig::re2 utf8cpp)
