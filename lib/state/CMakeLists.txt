podstall_layer(state
  SOURCES cluster_state.cpp event_fact.cpp fact_store.cpp node_pool.cpp
  PUBLIC podstall::model absl::flat_hash_map)
