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
  PUBLIC podstall::kube podstall::model
  PRIVATE podstall::diagnosis podstall::yaml absl::strings utf8cpp)
