podstall_layer(rollout
  PUBLIC podstall::report
  PRIVATE PkgConfig::re2)
