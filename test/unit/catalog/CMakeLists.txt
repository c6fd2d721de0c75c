podstall_test(catalog podstall::diagnosis absl::strings)
