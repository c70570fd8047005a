//! The chained setters of the request types.

/// Gives a type one setter for each field named. The setter of an `Option` takes a bare value too.
macro_rules! setters {
    ($type:ty { $($(#[$doc:meta])* $field:ident: $value:ty),+ $(,)? }) => {
        impl $type {
            $(
                $(#[$doc])*
                #[must_use]
                pub fn $field(mut self, $field: $value) -> Self {
                    self.$field = $field.into();
                    self
                }
            )+
        }
    };
}

pub(crate) use setters;
