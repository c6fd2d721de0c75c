podstall_layer(rollout
  PUBLIC podstall::report)
