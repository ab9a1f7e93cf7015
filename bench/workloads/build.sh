#!/bin/sh
# Compiles one small file many times, in three processes each: build.sh TIMES SOURCE.
set -eu
for _ in $(seq "$1"); do
    gcc -O0 -c -o /dev/null "$2"
done
