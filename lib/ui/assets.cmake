# Builds web/ into podstall_ui, as the body of assets.h. It works on a copy, so that the source folder stays clean.
find_program(NPM npm)
find_program(NODE NAMES node nodejs)
if(NOT NPM OR NOT NODE)
  message(FATAL_ERROR "The page is built with Node.js 18 or later, and npm. Run hack/setup build, or install them.")
endif()

set(web ${PROJECT_SOURCE_DIR}/web)
set(copy ${PROJECT_BINARY_DIR}/web)
set(manifests ${web}/package.json ${web}/package-lock.json ${web}/.npmrc)
set(settings ${web}/build.js ${web}/tsconfig.json)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${web}/src/* ${web}/public/*)
file(MAKE_DIRECTORY ${copy})

add_custom_command(OUTPUT ${copy}/installed
  COMMENT "Installing the page's libraries"
  DEPENDS ${manifests}
  WORKING_DIRECTORY ${copy}
  COMMAND ${CMAKE_COMMAND} -E copy ${manifests} .
  COMMAND ${NPM} ci --omit=dev --prefer-offline --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch installed
  VERBATIM)

add_custom_command(OUTPUT ${copy}/out/assets.cpp
  COMMENT "Building the page"
  DEPENDS ${copy}/installed ${settings} ${page_sources}
  WORKING_DIRECTORY ${copy}
  COMMAND ${CMAKE_COMMAND} -E rm -rf src public out
  COMMAND ${CMAKE_COMMAND} -E copy ${settings} .
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${web}/src src
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${web}/public public
  COMMAND ${NODE} build.js out
  VERBATIM)

target_sources(podstall_ui PRIVATE ${copy}/out/assets.cpp)
# By itself, so that a change to the page recompiles nothing else.
set_source_files_properties(${copy}/out/assets.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -Wno-overlength-strings)
