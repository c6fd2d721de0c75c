# podstall_layer(NAME [EXCLUDE REGEX] [PUBLIC ...] [PRIVATE ...]) makes the target podstall::NAME from the
# source files of lib/NAME, but for those that match REGEX.
#
# Its headers are included as "NAME/file.h", through a folder that holds a link to this layer alone.
# A target that does not depend on the layer cannot find them, so a dependency in the wrong
# direction fails to build.
function(podstall_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCLUDE" "PUBLIC;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${arg_EXCLUDE})
  endif()
  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${name} SYMBOLIC)

  add_library(podstall_${name} STATIC ${sources})
  add_library(podstall::${name} ALIAS podstall_${name})
  set_target_properties(podstall_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(podstall_${name} PUBLIC ${view})
  target_link_libraries(podstall_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE} podstall_warnings)
endfunction()
