//! How settings are spelled in text, for Python and the command alike.

/// A setting whose values have names. [`FromStr`](std::str::FromStr) reads them.
pub trait Spelled: Copy + 'static {
    /// Each value with its name.
    const SPELLINGS: &[(&str, Self)];
}

/// Implements [`Spelled`] and `FromStr`, whose error names the setting and lists the choices.
macro_rules! spelled {
    ($type:ty, $setting:literal, $($name:literal => $variant:ident),+ $(,)?) => {
        impl $crate::Spelled for $type {
            const SPELLINGS: &[(&str, Self)] = &[$(($name, Self::$variant)),+];
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                $crate::error::choose($setting, text, <Self as $crate::Spelled>::SPELLINGS)
            }
        }
    };
}

pub(crate) use spelled;
