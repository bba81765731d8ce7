//! A change leaves a profile that boots, or leaves it untouched.
