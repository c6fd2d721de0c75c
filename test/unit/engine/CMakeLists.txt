podstall_test(engine podstall::engine)
