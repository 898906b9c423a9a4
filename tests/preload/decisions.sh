#!/usr/bin/env bash
# Usage: decisions.sh FOLDER
source "$(dirname "$0")/../support/common.sh"
cp "$1/libmock_driver.so" libcuda.so.1
LD_LIBRARY_PATH=$PWD${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exits 0 "$1/preload_decisions"
prints '^passed'
