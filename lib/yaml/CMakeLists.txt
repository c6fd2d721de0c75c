podstall_layer(yaml
  SOURCES reader.cpp
  PUBLIC podstall::base nlohmann_json::nlohmann_json
  PRIVATE absl::strings yaml-cpp)
