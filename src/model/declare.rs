//! The macro that turns the declaration in `resource` into types and tables.

macro_rules! resource {
    ($(
        $(#[$section_doc:meta])+
        section $section:ident as $COMPONENT:ident {
            spec_type: $Spec:ident,
            settings_type: $Settings:ident,
            workload_kind: $workload_kind:ident,
            workload_name: $workload:literal,
            container_name: $container:literal,
            $(
                $(#[$doc:meta])+
                field $name:ident: $Type:ty {
                    key: $key:tt,
                    default: $default:expr,
                    flag: $flag:literal,
                    setting: $plain:ident as $Plain:ty,
                }
            )+
        }
    )+) => {
        /// The `spec` of a configuration, after defaults.
        // Only under `doc`, since the schema takes its descriptions from here.
        #[cfg_attr(doc, doc = "See [`Period`] for an example.")]
        #[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Spec {
            $($(#[$section_doc])+ pub $section: $Spec,)+
        }

        #[cfg(feature = "manifest")]
        impl Spec {
            pub(crate) fn new(values: &Values) -> Self {
                Self { $($section: $Spec::new(values),)+ }
            }
        }

        $(
            #[doc = concat!("`spec.", stringify!($section), "`, after defaults.")]
            #[cfg_attr(doc, doc = "See [`Period`] for an example.")]
            #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
            #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
            #[serde(default, deny_unknown_fields)]
            #[non_exhaustive]
            pub struct $Spec {
                $($(#[$doc])+ #[serde(rename = $key)] pub $name: $Type,)+
            }

            impl $Spec {
                fn new(values: &Values) -> Self {
                    Self {$(
                        $name: values
                            .get(concat!(stringify!($section), ".", $key))
                            .and_then(<$Type>::from_value)
                            .unwrap_or(const { $default }),
                    )+}
                }
            }

            impl Default for $Spec {
                fn default() -> Self {
                    Self::new(&Values::default())
                }
            }

            #[doc = concat!("What the ", stringify!($section), " runs with.")]
            ///
            /// ```
            #[doc = concat!("let settings = bootc_config::", stringify!($Settings), "::default();")]
            $(#[doc = concat!("println!(\"--", $flag, " is {:?}\", settings.", stringify!($plain), ");")])+
            /// ```
            #[derive(Clone, Debug, PartialEq, Eq)]
            #[non_exhaustive]
            pub struct $Settings {
                $($(#[$doc])+ pub $plain: $Plain,)+
            }

            impl $Settings {
                pub(crate) fn new(values: &Values) -> Self {
                    Self {$(
                        $plain: values
                            .get(concat!(stringify!($section), ".", $key))
                            .and_then(<$Type>::plain)
                            .unwrap_or($default.into()),
                    )+}
                }
            }

            impl Default for $Settings {
                fn default() -> Self {
                    Self::new(&Values::default())
                }
            }
        )+

        pub(crate) const SECTIONS: &[&str] = &[$(stringify!($section),)+];

        $(
            #[doc = concat!("The ", stringify!($section), ".")]
            pub const $COMPONENT: &Component = &Component {
                key: stringify!($section),
                workload_kind: WorkloadKind::$workload_kind,
                workload: $workload,
                container: $container,
                path: concat!("spec.", stringify!($section)),
                keys: &[$($key,)+],
            };
        )+

        /// Every workload.
        pub static COMPONENTS: &[Component] = &[$(*$COMPONENT,)+];

        /// Every field.
        pub static FIELDS: &[Field] = &[$($(
            Field {
                section: stringify!($section),
                key: $key,
                name: concat!(stringify!($section), ".", $key),
                flag: $flag,
                read: |node| <$Type as FieldType>::read(node).map(FieldType::value),
                default: || FieldType::value(const { $default }),
            },
        )+)+];
    };
}
pub(super) use resource;
