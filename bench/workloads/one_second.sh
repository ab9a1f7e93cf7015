#!/bin/sh
# Keeps CPython busy for a second by the wall clock, however much a recorder slows it.
timeout 1 /usr/bin/python3 "$(dirname "$0")/varied.py" 1 10
[ $? = 124 ]
