podstall_layer(config
  PUBLIC podstall::sizing podstall::engine
  PRIVATE podstall::serve podstall::yaml absl::strings)
