podstall_layer(rollout
  PUBLIC podstall::report podstall::startup
  PRIVATE PkgConfig::re2)
