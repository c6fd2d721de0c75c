podstall_layer(diagnosis
  SOURCES
    advice.cpp
    advice_table.cpp
    claim_causes.cpp
    container_causes.cpp
    containers.cpp
    diagnose.cpp
    evidence.cpp
    owners.cpp
    pattern_table.cpp
    patterns.cpp
    position.cpp
    crash_series.cpp
    sandbox_causes.cpp
    scheduler_message.cpp
    scheduling_causes.cpp
    setup_causes.cpp
    timeline.cpp
    vocabulary.cpp
  PUBLIC podstall::state
  PRIVATE podstall::sizing absl::strings PkgConfig::re2)
