//! How settings are spelled in text, for Python and the command alike.

use crate::error::{Error, Result};

/// A setting whose values have names. [`FromStr`](std::str::FromStr) reads them.
pub trait Spelled: Copy + PartialEq + 'static {
    /// Each value with its name.
    const SPELLINGS: &[(&str, Self)];

    /// This value's name, if it has one.
    fn spelling(self) -> Option<&'static str> {
        let found = Self::SPELLINGS.iter().find(|(_, value)| *value == self);
        found.map(|&(name, _)| name)
    }
}

pub(crate) fn parse<T: Spelled>(setting: &str, text: &str) -> Result<T> {
    let found = T::SPELLINGS.iter().find(|(name, _)| *name == text);
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names = Vec::from_iter(T::SPELLINGS.iter().map(|(name, _)| format!("{name:?}")));
        let names = names.join(", ");
        Error::invalid(format!("{setting} must be one of {names}, not {text:?}"))
    })
}

/// Implements [`Spelled`] and `FromStr`, whose error names the setting and lists the choices.
macro_rules! spelled {
    ($type:ty, $setting:literal, $($name:literal => $variant:ident),+ $(,)?) => {
        impl $crate::request::Spelled for $type {
            const SPELLINGS: &[(&str, Self)] = &[$(($name, Self::$variant)),+];
        }

        impl std::str::FromStr for $type {
            type Err = $crate::error::Error;

            fn from_str(text: &str) -> $crate::error::Result<Self> {
                $crate::request::parse($setting, text)
            }
        }
    };
}

pub(crate) use spelled;
