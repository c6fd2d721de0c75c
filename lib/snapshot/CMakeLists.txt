podstall_layer(snapshot
  SOURCES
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
  PRIVATE podstall::engine podstall::yaml absl::strings utf8cpp)
