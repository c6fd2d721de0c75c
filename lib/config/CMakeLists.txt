podstall_layer(config
  PUBLIC podstall::sizing podstall::engine
  PRIVATE podstall::yaml)
