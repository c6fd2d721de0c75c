podstall_test(wait podstall::wait absl::strings)
