podstall_layer(roots
  PUBLIC podstall::diagnosis)
