//! The rule files that are embedded in the binary.

/// A rule file that comes with eqopt, and is loaded by its name.
#[derive(Clone, Copy, Debug)]
pub struct BuiltinSet {
    /// What `--rules` and `include` call it.
    pub name: &'static str,
    /// The file.
    pub text: &'static str,
}

impl BuiltinSet {
    /// The comment on the file's first line.
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches([';', ' '])
    }
}

macro_rules! embedded {
    ($($name:literal),*) => {
        &[$(BuiltinSet { name: $name, text: include_str!(concat!("../../rules/", $name, ".rules")) }),*]
    };
}

/// All the built-in sets.
pub fn builtin_sets() -> &'static [BuiltinSet] {
    embedded![
        "default",
        "fast-math",
        "prelude",
        "costs",
        "fold",
        "integers",
        "bits",
        "comparisons",
        "casts",
        "floats",
        "tensor",
        "linalg",
        "linalg-fragments",
        "stablehlo-shapes",
        "stablehlo-arithmetic",
        "products",
        "iree",
        "fast-scalars",
        "fast-products",
        "workgroups",
        "workgroups-shapes"
    ]
}
