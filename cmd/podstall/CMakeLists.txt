add_executable(podstall
  connection_flags.cpp
  explain.cpp
  history.cpp
  main.cpp
  mcp.cpp
  overhead.cpp
  run.cpp
  shared.cpp
  startup.cpp
  ui.cpp
  wait.cpp
  wait_release.cpp
)
target_link_libraries(podstall PRIVATE
  podstall::config
  podstall::controller
  podstall::history
  podstall::mcp
  podstall::report
  podstall::wait
  podstall::ui
  podstall::webhook
  spdlog::spdlog
  CLI11::CLI11 podstall_warnings)
target_compile_definitions(podstall PRIVATE PODSTALL_VERSION="${PROJECT_VERSION}")
set_target_properties(podstall PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# kubectl finds a plugin by its file name.
file(CREATE_LINK podstall ${PROJECT_BINARY_DIR}/kubectl-podstall SYMBOLIC)
