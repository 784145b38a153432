/* Shell assignments under which a command meets the kernel of plugins/stock_kernel.c. */
#pragma once

#define STOCK_KERNEL \
    "LD_PRELOAD=\"" DVE_BUILD_DIR \
    "/tests/stock_kernel.so\" ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 "
