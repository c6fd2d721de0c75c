podstall_layer(state
  PUBLIC podstall::model absl::flat_hash_map
  PRIVATE PkgConfig::re2)
