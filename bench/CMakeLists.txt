find_package(Threads REQUIRED)

add_custom_target(bench_guests)
foreach(guest many_tasks read_clock under_timer)
  add_executable(${guest} ${guest}.c)
  target_compile_options(${guest} PRIVATE -O2)
  target_link_libraries(${guest} PRIVATE drec_warnings Threads::Threads)
  add_dependencies(bench_guests ${guest})
endforeach()
