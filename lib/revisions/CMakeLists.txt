podstall_layer(revisions
  PUBLIC podstall::diagnosis
  PRIVATE absl::strings PkgConfig::re2)
target_include_directories(podstall_revisions SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
