podstall_layer(mcp PUBLIC podstall::history podstall::report)
