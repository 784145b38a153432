dve_module(sync base world wire text scenario plugin)

# The example plug-in is also built in, as `box`.
set(example ${PROJECT_SOURCE_DIR}/deploy/examples/box.c)
target_sources(sync PRIVATE ${example})
set_source_files_properties(${example} PROPERTIES COMPILE_DEFINITIONS dve_sync_plugin=TECHNIQUE_BOX)
