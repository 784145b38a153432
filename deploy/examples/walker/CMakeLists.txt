cmake_minimum_required(VERSION 3.16)
project(walker C)

find_package(dve 0.1 REQUIRED)
add_executable(walker walker.c)
target_link_libraries(walker PRIVATE dve::client)
