//! What a bundle is: its manifest, static checks, reach, packing and scaffolding.

pub mod check;
pub mod ignored;
pub mod loose;
pub mod manifest;
pub mod pack;
pub mod reach;
pub mod scaffold;
pub mod sensitive;
