# Adds a CTest test that runs `rocprof-oracle check`.
#
#   include(RocprofOracle.cmake)
#   rocprof_oracle_add_test(
#     NAME validate-kernel-trace
#     PATHS ${CMAKE_CURRENT_BINARY_DIR}/out  # without PATHS: the built-in corpus
#     DECODERS $<TARGET_FILE:rocprof-trace-decoder>
#     REQUIRE json perfetto rocpd
#     POLICY ${CMAKE_CURRENT_SOURCE_DIR}/rocprof-oracle.toml
#     FIXTURES_REQUIRED capture-kernel-trace  # the fixture whose test runs rocprofv3
#     OPTIONS --strict)
#
# The reports are <NAME>.json, .xml and .html in the current binary folder.

find_program(ROCPROF_ORACLE rocprof-oracle REQUIRED)

function(rocprof_oracle_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;POLICY"
                        "PATHS;DECODERS;REQUIRE;FIXTURES_REQUIRED;OPTIONS")
  if(NOT arg_NAME OR arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "rocprof_oracle_add_test needs NAME and a value for each keyword, "
                        "and got: ${ARGV}")
  endif()

  list(TRANSFORM arg_DECODERS PREPEND "--decoder=")
  list(TRANSFORM arg_REQUIRE PREPEND "--require=")
  list(TRANSFORM arg_POLICY PREPEND "--policy=")
  set(report "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}")
  add_test(
    NAME "${arg_NAME}"
    COMMAND "${ROCPROF_ORACLE}" check ${arg_DECODERS} ${arg_REQUIRE} ${arg_POLICY} ${arg_OPTIONS}
            --report-json "${report}.json" --report-junit "${report}.xml"
            --report-html "${report}.html"
            -- ${arg_PATHS})
  set_tests_properties("${arg_NAME}" PROPERTIES LABELS rocprof-oracle
                                                FIXTURES_REQUIRED "${arg_FIXTURES_REQUIRED}")
endfunction()
