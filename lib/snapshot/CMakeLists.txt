podstall_layer(snapshot
  PUBLIC podstall::watch
  PRIVATE podstall::engine podstall::yaml absl::strings utf8cpp ZLIB::ZLIB)
