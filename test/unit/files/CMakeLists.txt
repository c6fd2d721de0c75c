podstall_test(files podstall::files)
