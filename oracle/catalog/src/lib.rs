//! Counter and PC-sampling catalogs.
