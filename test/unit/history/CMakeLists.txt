podstall_test(history podstall::history SQLiteCpp)
target_sources(history_test PRIVATE ../engine/builders.cpp ../engine/world.cpp)
