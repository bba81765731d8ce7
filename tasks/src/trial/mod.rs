//! A throwaway profile in a throwaway home, which shares only the store with the user's.

mod copy;
mod failures;
mod reporter;
mod surroundings;
mod throwaway;

pub use self::failures::failures;
pub use self::reporter::Purpose;
pub use self::throwaway::Trial;
