podstall_layer(snapshot
  SOURCES
    assembler.cpp
    collector.cpp
    files.cpp
    formats.cpp
    json.cpp
    lister.cpp
    live.cpp
    moment.cpp
    target.cpp
    yaml.cpp
  PUBLIC podstall::watch
  PRIVATE podstall::engine absl::strings yaml-cpp)
