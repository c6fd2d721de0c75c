podstall_layer(base
  SOURCES file.cpp text.cpp time.cpp
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE absl::strings absl::time utf8cpp)
