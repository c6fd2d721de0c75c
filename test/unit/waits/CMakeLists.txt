podstall_test(waits podstall::waits absl::strings)
target_include_directories(waits_test PRIVATE ${PROJECT_SOURCE_DIR}/test/fuzz)
