//! The texts of a condition's matchers.

use serde::{Deserialize, Serialize};

/// Stored as a list only if there are several, so that a lone one is read by every release.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Specs(Vec<String>);

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a matcher or a list of matchers")]
enum Stored {
    One(String),
    Several(Vec<String>),
}

impl Specs {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn as_slice(&self) -> &[String] {
        &self.0
    }
}

/// A blank text is no matcher.
impl<T: Into<String>> FromIterator<T> for Specs {
    fn from_iter<I: IntoIterator<Item = T>>(specs: I) -> Self {
        Self(specs.into_iter().map(Into::into).filter(|spec| !spec.trim().is_empty()).collect())
    }
}

impl From<Stored> for Specs {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::One(spec) => Self::from_iter([spec]),
            Stored::Several(specs) => Self::from_iter(specs),
        }
    }
}

impl From<Specs> for Stored {
    fn from(Specs(mut specs): Specs) -> Self {
        match specs.len() {
            0 | 1 => Self::One(specs.pop().unwrap_or_default()),
            _ => Self::Several(specs),
        }
    }
}
