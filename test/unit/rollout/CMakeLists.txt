podstall_test(rollout podstall::rollout absl::strings)
