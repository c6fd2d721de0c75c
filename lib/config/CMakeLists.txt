podstall_layer(config
  SOURCES
    config.cpp
    document.cpp
    node.cpp
  PUBLIC podstall::sizing podstall::engine
  PRIVATE podstall::yaml)
