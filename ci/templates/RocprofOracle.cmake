# Adds a CTest test that runs `rocprof-oracle check`.
#
#   include(RocprofOracle.cmake)
#   rocprof_oracle_add_test(
#     NAME validate-kernel-trace
#     PATHS ${CMAKE_CURRENT_BINARY_DIR}/out  # or BUILT_IN, for the built-in corpus
#     DECODERS $<TARGET_FILE:rocprof-trace-decoder>
#     REQUIRE json perfetto rocpd
#     POLICY ${CMAKE_CURRENT_SOURCE_DIR}/rocprof-oracle.toml
#     FIXTURES_REQUIRED capture-kernel-trace  # the fixture whose test runs rocprofv3
#     OPTIONS --strict)
#
# The command comes from the wheel or the tarball of a release; -DROCPROF_ORACLE=FILE names it.
# CTest runs it in the binary folder, so a policy in the source folder must be named with POLICY.
# The reports are <NAME>.json, .xml and .html in the current binary folder.

find_program(ROCPROF_ORACLE rocprof-oracle REQUIRED)

function(rocprof_oracle_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "BUILT_IN" "NAME;POLICY"
                        "PATHS;DECODERS;REQUIRE;FIXTURES_REQUIRED;OPTIONS")
  if(NOT arg_NAME OR arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "rocprof_oracle_add_test needs NAME and a value for each keyword, "
                        "and got: ${ARGV}")
  endif()

  # With no path the command checks its built-in corpus, and passes whatever the capture holds.
  list(FILTER arg_PATHS EXCLUDE REGEX "^$")
  list(LENGTH arg_PATHS paths)
  if((paths EQUAL 0 AND NOT arg_BUILT_IN) OR (paths GREATER 0 AND arg_BUILT_IN))
    message(FATAL_ERROR "${arg_NAME} needs either PATHS that are not empty, or BUILT_IN")
  endif()

  # A variable that is not set would drop a library, a requirement or the policy without a word.
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE ${last})
    if(ARGV${index} MATCHES "^(NAME|POLICY|PATHS|DECODERS|REQUIRE|FIXTURES_REQUIRED|OPTIONS)$")
      set(keyword "${ARGV${index}}")
    elseif(ARGV${index} STREQUAL "" AND keyword MATCHES "^(POLICY|DECODERS|REQUIRE)$")
      message(FATAL_ERROR "${arg_NAME} has an empty value for ${keyword}")
    endif()
  endforeach()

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
