podstall_layer(inspector
  PUBLIC podstall::engine podstall::files podstall::watch
  PRIVATE absl::strings)
