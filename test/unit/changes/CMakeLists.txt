podstall_test(changes podstall::report)
target_include_directories(changes_test SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
