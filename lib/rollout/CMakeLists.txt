podstall_layer(rollout
  SOURCES
    progress.cpp
    verdict.cpp
    waiter.cpp
  PUBLIC podstall::report)
