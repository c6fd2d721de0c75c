podstall_layer(controller
  SOURCES
    config_source.cpp
    controller.cpp
    inbox.cpp
    instruments.cpp
    logging.cpp
    publisher.cpp
    series.cpp
    spot_check.cpp
    write_queue.cpp
    writer.cpp
  PUBLIC podstall::config podstall::watch podstall::engine PkgConfig::prometheus
  PRIVATE podstall::serve spdlog::spdlog)
