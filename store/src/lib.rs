//! Verified tarballs, unpacked hosts and the layout of node_modules.
