add_library(fuzz_targets STATIC
  documents.c extensions.c files.c gzip.c outsiders.c snapshots.c tampering.c targets.c texts.c)
target_link_libraries(fuzz_targets PUBLIC test_support)
target_link_libraries(fuzz.mutation PRIVATE fuzz_targets)

# Always compiled, so that it stays in step with the targets.
add_library(fuzz_entry OBJECT libfuzzer.c)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets)
if(DVE_FUZZ)
  add_executable(dve-fuzz)
  target_link_libraries(dve-fuzz PRIVATE fuzz_entry)
  target_link_options(dve-fuzz PRIVATE -fsanitize=fuzzer)
endif()
