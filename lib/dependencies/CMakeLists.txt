podstall_layer(dependencies
  PUBLIC podstall::base
  PRIVATE absl::strings nlohmann_json::nlohmann_json PkgConfig::re2)
