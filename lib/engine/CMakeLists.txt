podstall_layer(engine
  PUBLIC podstall::changes podstall::roots podstall::sizing absl::btree absl::flat_hash_map absl::node_hash_map)
