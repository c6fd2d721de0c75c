podstall_layer(model
  PUBLIC podstall::base nlohmann_json::nlohmann_json
  PRIVATE simdjson::simdjson)
target_include_directories(podstall_model SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
