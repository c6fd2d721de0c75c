podstall_test(revisions podstall::report)
target_include_directories(revisions_test SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
