//! The main job: add a bundle, lock it, and boot it.

mod first_run;
