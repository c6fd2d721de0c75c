podstall_layer(healing
  SOURCES
    failed_init.cpp
    cluster.cpp
    decisions.cpp
    healer.cpp
    request_changes.cpp
  PUBLIC podstall::controller podstall::sizing
  PRIVATE spdlog::spdlog)
