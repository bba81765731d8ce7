//! Masks secrets in what a program has printed.

use std::collections::BTreeSet;

use super::values::{Edition, hide};
use super::{MASK, judge, shapes, stand_in, text};
use crate::Value;

/// Masking anything shorter would garble the output, and show the secret by where it is masked.
const SHORTEST_KNOWN: usize = 4;

/// Knows the secrets that a program was given.
#[derive(Clone, Default)]
pub struct Masker {
    known: BTreeSet<String>,
}

impl Masker {
    /// Learns the secrets among `values` and environment `variables`. A variable of any name is one
    /// where a secret is taken from it, as in `Authorization: !!js process.env.NAME`.
    pub fn new<'a>(values: impl IntoIterator<Item = &'a Value>, variables: &[(String, String)]) -> Self {
        let mut masker = Self::default();
        for value in values {
            let expressions = masker.learn_from(value);
            let used: BTreeSet<_> =
                expressions.iter().flat_map(|source| judge::identifiers(source)).collect();
            for (_, secret) in variables.iter().filter(|(name, _)| used.contains(name.as_str())) {
                masker.learn(secret);
            }
        }
        for (name, value) in variables {
            masker.learn_from(&Value::from_iter([(name.clone(), value.as_str().into())]));
        }
        masker
    }

    /// Learns one secret, in the forms that a message may quote it in.
    pub fn learn(&mut self, secret: &str) {
        let json = Value::from(secret).to_json();
        let in_url: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let forms = [secret, &json[1..json.len() - 1], &in_url].into_iter();
        let after_scheme = ["Bearer ", "Basic "].into_iter().filter_map(|scheme| secret.strip_prefix(scheme));
        let parts = secret.split(|c: char| c.is_whitespace() || ":;=".contains(c));
        let pieces = forms.chain(after_scheme).chain(parts.filter(|part| shapes::is_made_up(part)));
        self.known
            .extend(pieces.map(str::trim).filter(|piece| piece.len() >= SHORTEST_KNOWN).map(str::to_owned));
    }

    /// Returns the expressions that yield secrets.
    fn learn_from(&mut self, value: &Value) -> Vec<String> {
        let mut learn = |secret: &str| {
            self.learn(secret);
            String::new()
        };
        hide(value, Edition::Current, &mut learn).expressions
    }

    /// The text with `***` for each known secret, and for whatever else looks like one.
    pub fn mask(&self, output: &str) -> String {
        self.replace(output, |_| MASK.to_owned())
    }

    /// The text with a [`stand_in`] for each secret that [`Self::mask`] would hide.
    pub fn with_stand_ins(&self, text: &str) -> String {
        self.replace(text, stand_in)
    }

    /// The stand-ins for the secrets that it has learnt.
    pub fn stand_ins(&self) -> impl Iterator<Item = String> {
        self.known.iter().map(|secret| stand_in(secret))
    }

    /// Whether the whole text is a secret that it has learnt.
    pub fn knows(&self, text: &str) -> bool {
        self.known.contains(text)
    }

    fn replace(&self, output: &str, replacement: impl FnMut(&str) -> String) -> String {
        let mut found = judge::in_line(output, false);
        found.extend(shapes::private_keys(output));
        for secret in &self.known {
            found.extend(output.match_indices(secret).map(|(at, _)| at..at + secret.len()));
        }
        text::replace(output, found, replacement)
    }
}
