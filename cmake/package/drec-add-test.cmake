cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

# drec_add_test(NAME name [RECORD_OPTIONS option...] COMMAND command [argument...] [...])
#
# As add_test, but the command runs under `drec record`. If it fails, its log is kept in the current
# binary folder, as NAME.drec.
function(drec_add_test)
  if(ARGC LESS 4 OR NOT ARGV0 STREQUAL "NAME")
    message(FATAL_ERROR "usage: drec_add_test(NAME name [RECORD_OPTIONS option...] COMMAND ...)")
  endif()
  _drec_log_name(log "${ARGV1}")

  # A list would drop empty arguments, and split or join others at ; [ and \. So the call is put
  # together from the names of the variables that hold them, and never from their text.
  set(call [[add_test(NAME "${ARGV1}" COMMAND drec::cli record --keep on-failure
                      -o "${CMAKE_CURRENT_BINARY_DIR}/${log}"]])
  set(part head)
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE 2 ${last})
    if(part STREQUAL "program")
      _drec_program_or_target(program "${ARGV${index}}")
      string(APPEND call [[ -- "${program}"]])
      set(part arguments)
    elseif(NOT part STREQUAL "arguments" AND ARGV${index} STREQUAL "COMMAND")
      set(part program)
    elseif(part STREQUAL "head" AND ARGV${index} STREQUAL "RECORD_OPTIONS")
      set(part options)
    elseif(part STREQUAL "head")
      message(FATAL_ERROR "drec_add_test: only RECORD_OPTIONS may stand between NAME and COMMAND")
    else()
      string(APPEND call " \"\${ARGV${index}}\"")
    endif()
  endforeach()
  if(NOT part STREQUAL "arguments")
    message(FATAL_ERROR "drec_add_test: the test ${ARGV1} has no COMMAND")
  endif()
  cmake_language(EVAL CODE "${call})")

  # As a subproject, drec builds its program only for those who use it.
  get_target_property(own_program drec::cli ALIASED_TARGET)
  if(own_program)
    set_target_properties(${own_program} PROPERTIES EXCLUDE_FROM_ALL FALSE)
  endif()
endfunction()

# A name that had to be changed gets a hash, so that no two tests share a log.
function(_drec_log_name result name)
  string(REGEX REPLACE "^[.]|[^A-Za-z0-9_.-]" "_" stem "${name}")
  string(SUBSTRING "${stem}" 0 100 stem)
  if(NOT "${stem}" STREQUAL "${name}")
    string(SHA256 hash "${name}")
    string(SUBSTRING ${hash} 0 12 hash)
    string(APPEND stem -${hash})
  endif()
  set(${result} "${stem}.drec" PARENT_SCOPE)
endfunction()

# As add_test does, it takes the name of an executable target for its file, even of a later one.
function(_drec_program_or_target result name)
  if(name MATCHES "^[A-Za-z0-9_.:+-]+$")
    set(type "$<$<TARGET_EXISTS:${name}>:$<TARGET_PROPERTY:${name},TYPE>>")
    set(is_target "$<STREQUAL:${type},EXECUTABLE>")
    set(name "$<${is_target}:$<TARGET_FILE:${name}>>$<$<NOT:${is_target}>:${name}>")
  endif()
  set(${result} "${name}" PARENT_SCOPE)
endfunction()

cmake_policy(POP)
