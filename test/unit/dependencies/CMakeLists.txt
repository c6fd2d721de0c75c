podstall_test(dependencies podstall::dependencies absl::strings)
target_include_directories(dependencies_test PRIVATE ${PROJECT_SOURCE_DIR}/test/fuzz)
