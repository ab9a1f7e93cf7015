#!/bin/sh
# Makes Ceph lay out, balance and print a made-up cluster, offline: place_objects.sh TOOL_FOLDER.
set -eu
PATH=$1:$PATH
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
crushtool --build --num_osds 200 host straw2 10 root straw2 0 -o crush
osdmaptool -c /dev/null --createsimple 200 --with-default-pool --pg-bits 6 map
osdmaptool -c /dev/null map --import-crush crush --save
osdmaptool -c /dev/null map --mark-up-in --upmap /dev/null --upmap-max 100 --upmap-deviation 1
osdmaptool -c /dev/null map --mark-up-in --test-map-pgs-dump-all --dump json
