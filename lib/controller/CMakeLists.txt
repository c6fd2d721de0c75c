podstall_layer(controller
  SOURCES
    config_source.cpp
    controller.cpp
    feeds.cpp
    inbox.cpp
    instruments.cpp
    logging.cpp
    publisher.cpp
    series.cpp
    spot_check.cpp
    write_queue.cpp
    writer.cpp
  PUBLIC podstall::config podstall::kube podstall::engine PkgConfig::prometheus
  PRIVATE podstall::serve spdlog::spdlog)
