podstall_layer(waits
  PUBLIC podstall::base
  PRIVATE absl::strings nlohmann_json::nlohmann_json PkgConfig::re2)
