podstall_layer(changes
  PUBLIC podstall::diagnosis
  PRIVATE absl::strings PkgConfig::re2)
target_include_directories(podstall_changes SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
