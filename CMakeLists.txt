cmake_minimum_required(VERSION 3.22)
project(dve VERSION 0.3.0 DESCRIPTION "A testbed for multi-server virtual worlds" LANGUAGES C)

option(DVE_WERROR "Treat compiler warnings as errors" OFF)
option(DVE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(DVE_FUZZ "Build the fuzzer, which needs clang" OFF)
option(DVE_TESTS "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(GNUInstallDirs)
include(deploy/cmake/libraries.cmake)
include(deploy/cmake/modules.cmake)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE DVE_VERSION="${PROJECT_VERSION}")
# Fused multiply-add would make "distance <= radius" differ between hosts.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno $<$<BOOL:${DVE_WERROR}>:-Werror>)
# Merging a structure's fields into one wide load stalls the move path, which has just stored them one by one.
add_compile_options(-fno-tree-slp-vectorize)
# A broken invariant must stop a run rather than bend its figures, so assertions stay in every build.
add_compile_options(-UNDEBUG)
add_link_options(-Wl,--as-needed)
if(DVE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(DVE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

file(GLOB modules CONFIGURE_DEPENDS
  common/*/CMakeLists.txt server/*/CMakeLists.txt mainserver/*/CMakeLists.txt client/*/CMakeLists.txt
  bench/*/CMakeLists.txt bench/*/*/CMakeLists.txt)
foreach(module ${modules})
  cmake_path(GET module PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

include(deploy/cmake/package.cmake)

if(DVE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
