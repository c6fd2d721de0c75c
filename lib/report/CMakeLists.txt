podstall_layer(report
  SOURCES
    detail.cpp
    explanation.cpp
    json.cpp
    overhead.cpp
    overview.cpp
    table.cpp
    timeline.cpp
  PUBLIC podstall::sizing podstall::snapshot podstall::engine)
