podstall_layer(healing
  PUBLIC podstall::controller podstall::sizing
  PRIVATE spdlog::spdlog)
