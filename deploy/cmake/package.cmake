# What `cmake --install` adds to the programs and headers, and the .deb that `cpack` makes of it all.

install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY docs deploy/examples DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS
  PATTERN node_modules EXCLUDE)

set(manuals ${PROJECT_BINARY_DIR}/manuals)
add_custom_command(OUTPUT ${manuals}/dve
  COMMAND ${PROJECT_SOURCE_DIR}/deploy/make-manuals.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${manuals}
  DEPENDS deploy/make-manuals.sh deploy/help-to-man.awk dve dve-main dve-server dve-bots dve-dis)
add_custom_target(manuals_and_completion ALL DEPENDS ${manuals}/dve)
install(DIRECTORY ${manuals}/man1 DESTINATION ${CMAKE_INSTALL_MANDIR})
install(FILES ${manuals}/dve DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# The manual links to the examples by their place in the checkout.
file(MAKE_DIRECTORY ${manuals}/deploy)
file(CREATE_LINK ../examples ${manuals}/deploy/examples SYMBOLIC)
install(DIRECTORY ${manuals}/deploy DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The dve project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs a virtual world on several servers, on one machine or across a LAN,
and measures what each way of splitting it costs.")
# Depends follows from the libraries that the programs link.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openssh-client)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openssh-server, slurm-client, gnuplot")
# Whatever the builder's umask, everyone may read the package's folders.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
