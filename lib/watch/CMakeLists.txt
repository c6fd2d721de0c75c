podstall_layer(watch
  SOURCES cache.cpp watches.cpp
  PUBLIC podstall::kube podstall::state)
