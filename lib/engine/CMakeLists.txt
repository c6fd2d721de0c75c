podstall_layer(engine
  SOURCES
    deadline_queue.cpp
    metrics_snapshot.cpp
    fact_store.cpp
    episode.cpp
    groups.cpp
    judge.cpp
    limits.cpp
    owner_machine.cpp
    owners.cpp
    pod_machine.cpp
    pods.cpp
    engine.cpp
  PUBLIC podstall::diagnosis podstall::sizing absl::btree absl::flat_hash_map absl::node_hash_map)
