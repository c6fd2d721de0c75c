podstall_layer(model
  PUBLIC podstall::base nlohmann_json::nlohmann_json simdjson::simdjson
  PRIVATE absl::flat_hash_set PkgConfig::re2)
target_include_directories(podstall_model SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
