//! What a bundle is: its manifest, static checks, packing and scaffolding.

pub mod check;
pub mod manifest;
pub mod pack;
pub mod scaffold;
