podstall_test(engine podstall::engine podstall::startup)
