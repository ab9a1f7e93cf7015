"""A large C++ library: Ceph's libceph-common, with 275 MB of compressed-on-disk DWARF."""
