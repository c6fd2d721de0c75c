podstall_layer(base
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE absl::strings absl::time utf8cpp)
