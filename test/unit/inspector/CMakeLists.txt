podstall_test(inspector podstall::inspector)
