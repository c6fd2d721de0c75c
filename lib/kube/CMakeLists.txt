podstall_layer(kube
  EXCLUDE "/transport_[a-z]+[.]cpp$"
  PUBLIC podstall::base
  PRIVATE podstall::yaml absl::flat_hash_set absl::strings CURL::libcurl nlohmann_json::nlohmann_json OpenSSL::Crypto spdlog::spdlog)
target_sources(podstall_kube PRIVATE transport_${PODSTALL_HTTP}.cpp)
target_include_directories(podstall_kube SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
set_property(SOURCE client.cpp PROPERTY COMPILE_DEFINITIONS PODSTALL_VERSION="${PROJECT_VERSION}")

# In an object file of its own, so that a test can link the other transport in its place.
set_property(SOURCE transport_${PODSTALL_HTTP}.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

if(PODSTALL_HTTP STREQUAL "cpprestsdk")
  find_package(cpprestsdk REQUIRED)
  target_link_libraries(podstall_kube PRIVATE cpprestsdk::cpprest OpenSSL::SSL)
elseif(NOT PODSTALL_HTTP STREQUAL "libcurl")
  message(FATAL_ERROR "PODSTALL_HTTP is \"${PODSTALL_HTTP}\"; set it to libcurl or cpprestsdk")
endif()
