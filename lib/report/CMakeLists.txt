podstall_layer(report
  PUBLIC podstall::sizing podstall::snapshot podstall::engine
  PRIVATE yaml-cpp)
