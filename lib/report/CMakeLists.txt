podstall_layer(report
  PUBLIC podstall::inspector podstall::sizing
  PRIVATE yaml-cpp)
