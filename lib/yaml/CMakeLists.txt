podstall_layer(yaml
  PUBLIC podstall::base nlohmann_json::nlohmann_json
  PRIVATE absl::strings yaml-cpp)
