podstall_layer(inspector
  PUBLIC podstall::engine podstall::snapshot podstall::watch
  PRIVATE absl::strings)
