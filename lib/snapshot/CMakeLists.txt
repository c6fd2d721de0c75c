podstall_layer(snapshot
  PUBLIC podstall::watch absl::flat_hash_map
  PRIVATE podstall::engine podstall::yaml absl::strings utf8cpp ZLIB::ZLIB)
