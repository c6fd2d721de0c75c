podstall_layer(sizing
  PUBLIC podstall::model)
