podstall_layer(engine
  SOURCES
    deadline_queue.cpp
    episode.cpp
    groups.cpp
    load.cpp
    limits.cpp
    owner_machine.cpp
    owner_tracker.cpp
    pod_machine.cpp
    pod_tracker.cpp
    engine.cpp
  PUBLIC podstall::diagnosis podstall::sizing absl::btree absl::flat_hash_map absl::node_hash_map)
