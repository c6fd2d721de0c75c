podstall_layer(startup
  PUBLIC podstall::diagnosis)
