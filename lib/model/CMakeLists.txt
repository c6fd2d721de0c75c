podstall_layer(model
  SOURCES
    json.cpp
    kinds.cpp
    meta.cpp
    packed_pod.cpp
    pod.cpp
    protobuf.cpp
    quantity.cpp
    selector.cpp
    status_text.cpp
    workload.cpp
  PUBLIC podstall::base nlohmann_json::nlohmann_json)
target_include_directories(podstall_model SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
