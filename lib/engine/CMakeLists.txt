podstall_layer(engine
  PUBLIC podstall::revisions podstall::roots podstall::sizing
         absl::btree absl::flat_hash_map absl::flat_hash_set absl::function_ref absl::inlined_vector absl::node_hash_map)
